import type { ClaimRef, ContainerState, Pod } from '../../cluster/pod.ts';
import { parseNanos } from '../../cluster/quantity.ts';
import { type ApiContainer, type ApiContainerStatuses, type ApiPod, podState } from '../shapes/pod.ts';
import type { WatchEvent } from '../watch-event.ts';
import { nameOf, namespaceIn, ownersOf } from './common.ts';
import { isSidecar, podSpecOf } from './pod-spec.ts';
import { NONE, type Sharing } from './sharing.ts';

function qosOf({ spec, status }: ApiPod): Pod['qos'] {
  if (status?.qosClass === 'Burstable') return 'Burstable';
  if (status?.qosClass === 'Guaranteed') return 'Guaranteed';
  if (status?.qosClass === 'BestEffort') return 'BestEffort';
  const pairs = [...(spec?.containers ?? []), ...(spec?.initContainers ?? [])].flatMap(({ resources }) =>
    ['cpu', 'memory'].map((resource) => ({
      request: parseNanos(resources?.requests?.get(resource) ?? '0'),
      limit: parseNanos(resources?.limits?.get(resource) ?? '0'),
    })),
  );
  if (pairs.every(({ request, limit }) => request === 0n && limit === 0n)) return 'BestEffort';
  return pairs.every(({ request, limit }) => limit > 0n && request === limit) ? 'Guaranteed' : 'Burstable';
}

function addStates(
  states: ContainerState[],
  kind: ContainerState['kind'],
  statuses: ApiContainerStatuses | undefined,
  declared?: readonly ApiContainer[],
) {
  for (const { name, restartCount = 0, state } of statuses ?? NONE) {
    states.push({
      kind,
      sidecar: declared?.some((container) => container.name === name && isSidecar(container)) ?? false,
      restarts: restartCount,
      waitingReason: state?.waiting?.reason,
      terminatedReason: state?.terminated?.reason,
      exitCode: state?.terminated && (state.terminated.exitCode ?? 0),
    });
  }
}

function claimsOf({ spec }: ApiPod, podName: string): readonly ClaimRef[] {
  const claims: ClaimRef[] = [];
  for (const { name = '', persistentVolumeClaim, ephemeral } of spec?.volumes ?? NONE) {
    if (persistentVolumeClaim) claims.push({ name: persistentVolumeClaim.claimName ?? '', ephemeral: false });
    else if (ephemeral) claims.push({ name: `${podName}-${name}`, ephemeral: true });
  }
  return claims.length > 0 ? claims : NONE;
}

/** With `known`, which is this pod as it was earlier, its spec is not read again. */
export function podOf(pod: ApiPod, sharing: Sharing, known?: Pod): Pod {
  const { metadata = {}, spec = {}, status = {} } = pod;
  const namespace = namespaceIn(metadata, sharing);
  const name = nameOf(metadata);
  const { owners, controller, controlled } = ownersOf(metadata.ownerReferences, sharing);
  const conditions = sharing.conditions(status.conditions ?? NONE);
  const states: ContainerState[] = [];
  addStates(states, 'regular', status.containerStatuses);
  addStates(states, 'init', status.initContainerStatuses, spec.initContainers);
  addStates(states, 'ephemeral', status.ephemeralContainerStatuses);
  return {
    uid: metadata.uid ?? `${namespace}/${name}`,
    namespace,
    name,
    nodeName: spec.nodeName && sharing.text(spec.nodeName),
    nominatedNode: status.nominatedNodeName,
    labels: sharing.labels(metadata.labels),
    annotations: sharing.annotations(metadata.annotations),
    owners,
    controller,
    controlled,
    createdMs: metadata.creationTimestamp?.getTime() ?? 0,
    startedMs: status.startTime?.getTime(),
    terminating: metadata.deletionTimestamp !== undefined,
    phase: sharing.text(status.phase ?? ''),
    statusReason: status.reason,
    ready: conditions.some(({ type, status }) => type === 'Ready' && status === 'True'),
    qos: known?.qos ?? qosOf(pod),
    conditions,
    containers: sharing.containers.share(states),
    claims: known?.claims ?? claimsOf(pod, name),
    spec: known?.spec ?? podSpecOf(pod, sharing),
  };
}

/**
 * Most events are about a pod that has its node. The ledger has counted its spec by then, so that is not read again.
 * Undefined for any other pod, which must be read whole.
 */
export function revisedPod(known: Pod, { deleted, decode }: WatchEvent, sharing: Sharing): Pod | undefined {
  if (known.nodeName === undefined) return undefined;
  return deleted ? known : podOf(decode(podState), sharing, known);
}
