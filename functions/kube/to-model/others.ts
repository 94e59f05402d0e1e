import type {
  AttachLimits,
  Autoscaler,
  Budget,
  Claim,
  Controller,
  Measurement,
  Service,
  Volume,
} from '../../cluster/cluster.ts';
import type { Node } from '../../cluster/node.ts';
import { sumQuantities } from '../../cluster/requests.ts';
import type { Selector } from '../../cluster/selector.ts';
import { type ApiController, REVISION_ANNOTATION } from '../shapes/controllers.ts';
import type * as shapes from '../shapes/others.ts';
import { CLASS_ANNOTATION } from '../shapes/others.ts';
import type { Decoded } from '../shapes/shape.ts';
import { groupOf, namedOf, nameOf, nodeTermsOf, ownersOf, selectorOf, selectorOfLabels } from './common.ts';
import { NO_LABELS, type Sharing } from './sharing.ts';

export function nodeOf({ metadata, spec, status }: Decoded<typeof shapes.node>, sharing: Sharing): Node {
  return {
    name: sharing.text(nameOf(metadata)),
    labels: sharing.labels(metadata?.labels),
    annotations: sharing.annotations(metadata?.annotations),
    createdMs: metadata?.creationTimestamp?.getTime() ?? 0,
    terminating: metadata?.deletionTimestamp !== undefined,
    ready: status?.conditions?.some(({ type, status }) => type === 'Ready' && status === 'True') ?? false,
    cordoned: spec?.unschedulable ?? false,
    taints: sharing.list((spec?.taints ?? []).map(({ key = '', value = '', effect = '' }) => ({ key, value, effect }))),
    allocatable: sharing.amounts.share(
      sumQuantities([status?.allocatable?.size ? status.allocatable : status?.capacity]),
    ),
  };
}

function replicasOf(kind: string, { spec, status }: ApiController): number | undefined {
  if (kind === 'Job' || kind === 'CronJob') return undefined;
  return kind === 'DaemonSet' ? (status?.desiredNumberScheduled ?? 0) : (spec?.replicas ?? 1);
}

function isUpdating({ status = {} }: ApiController): boolean {
  return (
    (status.replicas ?? 0) > (status.updatedReplicas ?? 0) ||
    (status.updatedNumberScheduled ?? 0) < (status.currentNumberScheduled ?? 0) ||
    (status.currentRevision !== undefined &&
      status.currentRevision !== (status.updateRevision ?? status.currentRevision))
  );
}

function controllerSelector({ spec }: ApiController): Selector {
  const selector = spec?.selector;
  if (selector instanceof Map) return selector.size > 0 ? selectorOfLabels(selector) : selectorOf(undefined);
  return selectorOf(selector);
}

export function controllerOf(group: string, kind: string, object: ApiController, sharing: Sharing): Controller {
  const { metadata = {}, spec = {}, status = {} } = object;
  const { namespace, name } = namedOf(metadata, sharing);
  const observed = status.observedGeneration ?? 0;
  return {
    namespace,
    name,
    group,
    kind,
    uid: metadata.uid ?? '',
    controller: ownersOf(metadata.ownerReferences, sharing).controller,
    replicas: replicasOf(kind, object),
    selector: kind === 'CronJob' ? undefined : controllerSelector(object),
    templateLabels: (spec.jobTemplate?.spec ?? spec).template?.metadata?.labels ?? NO_LABELS,
    revision: metadata.annotations?.get(REVISION_ANNOTATION),
    updating: isUpdating(object),
    unobserved: observed > 0 && observed < (metadata.generation ?? 0),
    paused: spec.paused ?? false,
    stalled:
      status.conditions?.some(({ type, reason }) => type === 'Progressing' && reason === 'ProgressDeadlineExceeded') ??
      false,
  };
}

export function budgetOf(
  { metadata, spec = {}, status = {} }: Decoded<typeof shapes.budget>,
  sharing: Sharing,
): Budget {
  return {
    ...namedOf(metadata, sharing),
    selector: sharing.list(selectorOf(spec.selector)),
    minAvailable: spec.minAvailable?.toString(),
    maxUnavailable: spec.maxUnavailable?.toString(),
    alwaysAllowsUnready: spec.unhealthyPodEvictionPolicy === 'AlwaysAllow',
    current: (status.observedGeneration ?? 0) >= Math.max(1, metadata?.generation ?? 0),
    disruptionsAllowed: status.disruptionsAllowed ?? 0,
    currentHealthy: status.currentHealthy ?? 0,
    desiredHealthy: status.desiredHealthy ?? 0,
    expectedPods: status.expectedPods ?? 0,
  };
}

export function autoscalerOf({ metadata, spec = {} }: Decoded<typeof shapes.autoscaler>, sharing: Sharing): Autoscaler {
  const { apiVersion, kind = '', name = '' } = spec.scaleTargetRef ?? {};
  return {
    ...namedOf(metadata, sharing),
    target: { group: groupOf(apiVersion), kind, name },
    minReplicas: spec.minReplicas ?? 1,
    maxReplicas: spec.maxReplicas ?? 0,
  };
}

export function serviceOf({ metadata, spec }: Decoded<typeof shapes.service>, sharing: Sharing): Service {
  return {
    ...namedOf(metadata, sharing),
    type: spec?.type ?? 'ClusterIP',
    selector: spec?.selector?.size ? sharing.list(selectorOfLabels(spec.selector)) : undefined,
  };
}

export function claimOf({ metadata, spec }: Decoded<typeof shapes.claim>, sharing: Sharing): Claim {
  return {
    ...namedOf(metadata, sharing),
    storageClass: metadata?.annotations?.get(CLASS_ANNOTATION) || spec?.storageClassName,
    volumeName: spec?.volumeName,
  };
}

function attachmentOf({
  spec: { csi, awsElasticBlockStore } = {},
}: Decoded<typeof shapes.volume>): Volume['attachment'] {
  if (csi) return { driver: csi.driver ?? '', handle: csi.volumeHandle ?? '' };
  // An in-tree volume's id may be written as aws://ZONE/ID.
  const handle = awsElasticBlockStore?.volumeID?.split('/').at(-1);
  return handle === undefined ? undefined : { driver: 'ebs.csi.aws.com', handle };
}

export function volumeOf(volume: Decoded<typeof shapes.volume>, sharing: Sharing): Volume {
  const terms = nodeTermsOf(volume.spec?.nodeAffinity?.required);
  return {
    name: nameOf(volume.metadata),
    labels: sharing.labels(volume.metadata?.labels),
    requiredNodeTerms: terms && sharing.list(terms),
    attachment: attachmentOf(volume),
  };
}

export function attachLimitsOf({ metadata, spec }: Decoded<typeof shapes.csiNode>, sharing: Sharing): AttachLimits {
  const byDriver = new Map<string, number>();
  for (const { name = '', allocatable } of spec?.drivers ?? []) {
    if (allocatable?.count !== undefined) byDriver.set(name, allocatable.count);
  }
  return { name: sharing.text(nameOf(metadata)), byDriver: sharing.amounts.share(byDriver) };
}

export function nodeMeasurementOf({ metadata, timestamp, usage }: Decoded<typeof shapes.nodeMetrics>): Measurement {
  return { namespace: '', name: nameOf(metadata), usage: sumQuantities([usage]), takenMs: timestamp?.getTime() };
}

export function podMeasurementOf(metrics: Decoded<typeof shapes.podMetrics>, sharing: Sharing): Measurement {
  return {
    ...namedOf(metrics.metadata, sharing),
    usage: sumQuantities((metrics.containers ?? []).map(({ usage }) => usage)),
    takenMs: metrics.timestamp?.getTime(),
  };
}
