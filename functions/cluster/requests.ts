import type { PodSpec, Resources } from './pod.ts';
import { parseNanos, toAmount } from './quantity.ts';

/** Quantities as they are written, by resource. */
export type Quantities = ReadonlyMap<string, string>;

export interface ContainerRequests {
  readonly role: 'regular' | 'sidecar' | 'init';
  readonly requests: Quantities | undefined;
  /** What its status says that it holds, which differs from `requests` during a resize. Empty when it does not say. */
  readonly held: readonly Quantities[];
}

export interface PodRequests {
  /** Init containers and sidecars must be in the order declared. */
  readonly containers: readonly ContainerRequests[];
  readonly podLevel: Quantities | undefined;
  readonly overhead: Quantities | undefined;
  /** The kubelet has refused a resize for good, so the new requests will never apply. */
  readonly resizeInfeasible: boolean;
}

type Totals = Map<string, bigint>;

/** What the scheduler's scoring assumes of a container that does not say. */
const ASSUMED: Quantities = new Map([
  ['cpu', '100m'],
  ['memory', '200Mi'],
]);

const parsed = (quantities: Quantities | undefined): Totals =>
  new Map(Array.from(quantities ?? [], ([resource, text]) => [resource, parseNanos(text)]));

function add(totals: Totals, more: Totals): Totals {
  for (const [resource, nanos] of more) totals.set(resource, (totals.get(resource) ?? 0n) + nanos);
  return totals;
}

function raise(totals: Totals, floor: Totals): Totals {
  for (const [resource, nanos] of floor) {
    if (nanos >= (totals.get(resource) ?? 0n)) totals.set(resource, nanos);
  }
  return totals;
}

function rounded(totals: Totals): Resources {
  const amounts = Array.from(totals, ([resource, nanos]) => [resource, toAmount(resource, nanos)] as const);
  return new Map(amounts.sort(([a], [b]) => (a < b ? -1 : 1)));
}

/** The exact sum, rounded up once. */
export const sumQuantities = (all: readonly (Quantities | undefined)[]): Resources =>
  rounded(all.map(parsed).reduce(add, new Map()));

function ofContainer({ role, requests, held }: ContainerRequests, resizeInfeasible: boolean): Totals {
  if (role === 'init' || held.length === 0) return parsed(requests);
  return held.map(parsed).reduce(raise, parsed(resizeInfeasible ? undefined : requests));
}

function total(pod: PodRequests, assumed: Totals): Totals {
  const running: Totals = new Map();
  const sidecars: Totals = new Map();
  const startup: Totals = new Map();
  for (const container of pod.containers) {
    const own = new Map([...assumed, ...ofContainer(container, pod.resizeInfeasible)]);
    if (container.role === 'init') raise(startup, add(own, sidecars));
    else add(running, own);
    if (container.role === 'sidecar') add(sidecars, own);
  }
  raise(running, startup);
  for (const [resource, nanos] of parsed(pod.podLevel)) {
    if (ASSUMED.has(resource) || resource.startsWith('hugepages-')) running.set(resource, nanos);
  }
  return add(running, parsed(pod.overhead));
}

/** A pod's requests as the scheduler counts them, for fit and for scoring. */
export function effectiveRequests(
  pod: PodRequests,
): Pick<PodSpec, 'requests' | `scored${'Cpu' | 'Memory' | 'OnArrival'}`> {
  const requests = total(pod, new Map());
  const assumed = parsed(ASSUMED);
  const scoredOnArrival = pod.podLevel?.size ? rounded(total({ ...pod, podLevel: undefined }, assumed)) : undefined;
  // Beside pod-level requests, the scheduler assumes only what nothing in the pod names.
  if (pod.podLevel?.size) for (const resource of requests.keys()) assumed.delete(resource);
  const scored = rounded(total(pod, assumed));
  requests.delete('pods');
  return {
    requests: rounded(requests),
    scoredCpu: scored.get('cpu') ?? 0,
    scoredMemory: scored.get('memory') ?? 0,
    scoredOnArrival,
  };
}
