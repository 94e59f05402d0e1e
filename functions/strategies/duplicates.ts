import * as z from 'zod';
import { bump, getOrAdd, groupBy, memoize, sum } from '../cluster/collections.ts';
import { leastImportantFirst } from '../cluster/eviction-order.ts';
import type { Pod, PodSpec } from '../cluster/pod.ts';
import { plural } from '../cluster/words.ts';
import type { NodeState } from '../placement/node-state.ts';
import { defineStrategy, type Outcome, type Proposal, type Proposals, type View } from '../planner/strategy.ts';
import { labelOf } from '../workloads/owners.ts';
import type { Owner } from '../workloads/types.ts';
import { names } from './arguments.ts';
import { activePodsOn, inScope, namespacesArg, whyPassedOver } from './scope.ts';

const args = z.strictObject({
  excludeOwnerKinds: names.optional().describe('Spare pods with a direct owner of these kinds.'),
  namespaces: namespacesArg,
});

const CROWDED = 'have enough of its replicas';

/** The pods of one controller that run the same images. */
interface Replicas {
  readonly owner: Owner;
  readonly pods: readonly Pod[];
}

function replicasIn({ graph }: View): (pod: Pod) => Replicas | undefined {
  const imagesOf = memoize((spec: PodSpec) => spec.images.join(' '));
  const setsOf = memoize((owner: Owner) => {
    const byImages = groupBy(owner.pods, ({ spec }) => imagesOf(spec));
    return new Map([...byImages].map(([images, pods]) => [images, { owner, pods }]));
  });
  return (pod) => {
    const owner = graph.ownerOf(pod);
    return owner && setsOf(owner).get(imagesOf(pod.spec));
  };
}

/** How the replicas lie over the whole cluster, and the most that a node would hold if they lay evenly. */
function layoutOf({ pods }: Replicas, crowded: readonly Pod[], { ledger, placement }: View) {
  const counts = new Map<NodeState, number>();
  let total = 0;
  for (const pod of pods) {
    const node = pod.terminating ? undefined : ledger.locate(pod);
    if (!node) continue;
    bump(counts, node, 1);
    total++;
  }
  const usable = new Set<NodeState>();
  for (const [{ nodes }, [pod]] of groupBy(crowded, placement.eligibleFor)) {
    if (!pod) continue;
    for (const node of counts.keys()) if (nodes.has(node)) usable.add(node);
    for (const node of placement.withRoomFor(pod, total)) usable.add(node);
  }
  return { counts, total, share: usable.size < 2 ? total : Math.ceil(total / usable.size) };
}

/** The replicas on one node that holds several. */
interface Crowd {
  readonly replicas: Replicas;
  readonly layout: ReturnType<typeof layoutOf>;
  readonly home: NodeState;
  readonly pods: readonly Pod[];
}

/** Returns whether it moved a pod, and whether one was held that other moves might help. */
function* thinOut({ replicas, layout: { counts, total, share }, home, pods }: Crowd, view: View) {
  const staying = pods.filter(view.isStaying);
  let here = staying.length;
  let unplaced: Pod | undefined;
  const rejects = (node: NodeState) => ((counts.get(node) ?? 0) + 1 < here ? undefined : CROWDED);
  for (const pod of staying) {
    if (here <= share) break;
    // Its twin has just found no better place.
    if (pod.spec === unplaced?.spec && pod.claims.length === 0) continue;
    const reason = `its node runs ${here} of the ${total} pods of ${labelOf(replicas.owner)}; an even share is ${share}`;
    const outcome: Outcome = yield { pod, aim: 'rebalance', reason, goal: { rejects } } satisfies Proposal;
    if (!outcome.evicted) {
      if (outcome.unplaced) unplaced = pod;
      continue;
    }
    here--;
    bump(counts, home, -1);
    if (outcome.destination) bump(counts, outcome.destination, 1);
  }
  return { moved: here < staying.length, worthRetrying: unplaced !== undefined && here > share };
}

const bulkOf = ({ home, pods: [pod] }: Crowd): number =>
  pod ? pod.spec.scoredCpu / (home.cpuCapacity || 1) + pod.spec.scoredMemory / (home.memoryCapacity || 1) : 0;

const MOST_SWEEPS = 3;

/**
 * The scheduler tends to put a pod back once the load is even. Small pods go first, as they do least to even it, and
 * those that would come back are tried again when other moves have changed the scheduler's mind.
 */
function* thinOutAll(crowds: readonly Crowd[], view: View): Proposals {
  let left = crowds.toSorted((a, b) => bulkOf(a) - bulkOf(b));
  for (let sweep = 0, anyMoved = true; anyMoved && sweep < MOST_SWEEPS; sweep++) {
    const tried = left;
    [left, anyMoved] = [[], false];
    for (const crowd of tried) {
      const { moved, worthRetrying } = yield* thinOut(crowd, view);
      anyMoved ||= moved;
      if (worthRetrying) left.push(crowd);
    }
  }
}

export const duplicates = defineStrategy('RemoveDuplicates', 'balance', args, (settings) => {
  const excludedOwnerOf = (pod: Pod) => pod.owners.find(({ kind }) => settings.excludeOwnerKinds?.includes(kind));
  return {
    nodeLocal: false,
    *propose(view) {
      const replicasOf = replicasIn(view);
      const crowdsOf = new Map<Replicas, Map<NodeState, Pod[]>>();
      for (const node of view.nodes) {
        for (const siblings of groupBy(activePodsOn(node, view, settings), view.graph.ownerOf).values()) {
          if (siblings.length < 2) continue;
          for (const [replicas, pods] of groupBy(siblings, (pod) =>
            excludedOwnerOf(pod) ? undefined : replicasOf(pod),
          )) {
            if (pods.length > 1) getOrAdd(crowdsOf, replicas, () => new Map<NodeState, Pod[]>()).set(node, pods);
          }
        }
      }
      const crowds = [...crowdsOf].flatMap(([replicas, byNode]) => {
        const layout = layoutOf(replicas, [...byNode.values()].flat(), view);
        return [...byNode].map(
          ([home, pods]): Crowd => ({ replicas, layout, home, pods: pods.sort(leastImportantFirst) }),
        );
      });
      yield* thinOutAll(crowds, view);
    },
    objections(view) {
      const replicasOf = replicasIn(view);
      const selected = new Set(view.nodes);
      return ({ pod, goal }, node) => {
        const replicas = replicasOf(pod);
        const home = view.ledger.homeOf(pod);
        // A declared spread matters more than stacked replicas.
        if (!replicas || !home || goal?.topologyKey || !selected.has(node)) return undefined;
        if (!inScope(settings, pod) || excludedOwnerOf(pod)) return undefined;
        const isReplica = (other: Pod): boolean =>
          other.controller?.name === replicas.owner.name && !other.terminating && replicasOf(other) === replicas;
        const countOn = (state: NodeState): number =>
          state.arrivals.filter(isReplica).length +
          sum(state.pods, (other) => Number(isReplica(other) && view.ledger.locate(other) === state));
        const there = countOn(node);
        const stacks = there > 0 && there >= countOn(home) && there >= layoutOf(replicas, [pod], view).share;
        return stacks ? CROWDED : undefined;
      };
    },
    describe(pod, view) {
      const excluded = excludedOwnerOf(pod);
      const passedOver = whyPassedOver(settings, pod) ?? (excluded && `excludeOwnerKinds lists ${excluded.kind}`);
      const replicas = replicasIn(view)(pod);
      const home = view.ledger.homeOf(pod);
      if (passedOver || !replicas || !home) return passedOver ?? 'it has no controller';
      const here = activePodsOn(home, view).filter((other) => replicas.pods.includes(other));
      const { share } = layoutOf(replicas, here, view);
      const runs = `its node runs ${plural(here.length, 'pod')} of ${labelOf(replicas.owner)}`;
      return `${runs}, ${here.length > share ? 'and others go first' : `within an even share of ${share}`}`;
    },
  };
});
