/**
 * Builders of valid API objects in JSON shape, for `clusterFromObjects`, snapshot files and the real server alike.
 * Each takes a name and options. `metadata`, `spec` and `status` are merged over what the builder made.
 */

export type Json = Record<string, unknown>;
type Labels = Record<string, string>;

export interface ApiObject extends Json {
  apiVersion: string;
  kind: string;
  metadata: { name: string; namespace?: string; uid?: string; labels?: Labels } & Json;
  spec?: Json;
  status?: Json;
}

export interface Common {
  namespace?: string;
  labels?: Labels;
  annotations?: Labels;
  /** The controlling owner, as another builder made it. */
  owner?: ApiObject;
  /** RFC 3339. */
  created?: string;
  metadata?: Json;
  spec?: Json;
  status?: Json;
}

/** When objects were made, unless told otherwise, and a moment one day later at which to plan. */
export const CREATED = '2025-01-01T00:00:00Z';
export const NOW_MS = Date.parse('2025-01-02T00:00:00Z');

/** An API timestamp, so long before `nowMs`. */
export const ago = (ageMs: number, nowMs = NOW_MS) => new Date(nowMs - ageMs).toISOString().replace(/\.\d+/, '');

const isRecord = (value: unknown): value is Json => typeof value === 'object' && !!value && !Array.isArray(value);

/** Maps are merged, anything else is replaced, and `undefined` removes a key. */
export function merge<T extends Json>(base: T, overrides: Json = {}): T {
  const merged: Json = { ...base };
  for (const [key, value] of Object.entries(overrides)) {
    const present = merged[key];
    merged[key] = isRecord(value) ? merge(isRecord(present) ? present : {}, value) : value;
  }
  return Object.fromEntries(Object.entries(merged).filter(([, value]) => value !== undefined)) as T;
}

export function ownerReference({ apiVersion, kind, metadata }: ApiObject) {
  return { apiVersion, kind, name: metadata.name, uid: metadata.uid, controller: true };
}

const CLUSTER_SCOPED = new Set(['Node', 'Namespace', 'PersistentVolume', 'CSINode', 'PriorityClass', 'NodeMetrics']);

/** An object of any kind. */
export function object(apiVersion: string, kind: string, name: string, body: Json = {}, options: Common = {}) {
  const namespace = CLUSTER_SCOPED.has(kind) ? undefined : (options.namespace ?? 'default');
  const metadata = {
    name,
    namespace,
    uid: [kind.toLowerCase(), namespace, name].filter(Boolean).join('.'),
    creationTimestamp: options.created ?? CREATED,
    labels: options.labels,
    annotations: options.annotations,
    ownerReferences: options.owner && [ownerReference(options.owner)],
  };
  const made = merge({} as ApiObject, { apiVersion, kind, metadata, ...body });
  const overridden = (['metadata', 'spec', 'status'] as const).filter((key) => options[key]);
  return merge(made, Object.fromEntries(overridden.map((key) => [key, options[key]])));
}

/** `key=value:Effect`; the value and the effect (NoSchedule) are optional. */
export function taint(text: string) {
  const [pair = '', effect = 'NoSchedule'] = text.split(':');
  const [key, value] = pair.split('=');
  return { key, ...(value && { value }), effect };
}

export interface NodeOptions extends Common {
  cpu?: string;
  memory?: string;
  pods?: number;
  zone?: string;
  taints?: string[];
  ready?: boolean;
  cordoned?: boolean;
}

export function node(name: string, options: NodeOptions = {}) {
  const { cpu = '4', memory = '16Gi', pods = 110, zone, taints, ready = true, cordoned } = options;
  const resources = { cpu, memory, pods: String(pods) };
  const labels = { 'kubernetes.io/hostname': name, ...(zone && { 'topology.kubernetes.io/zone': zone }) };
  const body = {
    spec: { taints: taints?.map(taint), unschedulable: cordoned },
    status: { capacity: resources, allocatable: resources, conditions: [condition('Ready', ready, options.created)] },
  };
  return object('v1', 'Node', name, body, { ...options, labels: { ...labels, ...options.labels } });
}

export function condition(type: string, holds: boolean, lastTransitionTime = CREATED) {
  return { type, status: holds ? 'True' : 'False', lastTransitionTime };
}

export interface PodOptions extends Common {
  node?: string;
  /** Requests; null for none. */
  cpu?: string | null;
  memory?: string | null;
  image?: string;
  /** Running when it has a node, else Pending. */
  phase?: string;
  ready?: boolean;
  restarts?: number;
  /** Names of PersistentVolumeClaims to mount. */
  claims?: string[];
}

function podSpec({ cpu = '100m', memory = '128Mi', image = 'app:1', claims, spec }: PodOptions) {
  const requests = { ...(cpu && { cpu }), ...(memory && { memory }) };
  const volumes = claims?.map((claimName) => ({ name: claimName, persistentVolumeClaim: { claimName } }));
  return merge({ containers: [{ name: 'app', image, resources: { requests } }], volumes }, spec);
}

export function pod(name: string, options: PodOptions = {}) {
  const { node: nodeName, phase = nodeName ? 'Running' : 'Pending', created = CREATED, restarts = 0 } = options;
  const ready = options.ready ?? phase === 'Running';
  const spec = podSpec(options);
  const states: Record<string, Json> = {
    Running: { running: { startedAt: created } },
    Succeeded: { terminated: { exitCode: 0, reason: 'Completed' } },
    Failed: { terminated: { exitCode: 1, reason: 'Error' } },
  };
  const state = states[phase] ?? { waiting: { reason: 'ContainerCreating' } };
  const onNode = nodeName && {
    startTime: created,
    conditions: [condition('PodScheduled', true, created), condition('Ready', ready, created)],
    containerStatuses: spec.containers.map(({ name, image }) => ({
      name,
      image,
      ready,
      restartCount: restarts,
      state,
    })),
  };
  return object('v1', 'Pod', name, { spec: { nodeName, ...spec }, status: { phase, ...onNode } }, options);
}

export interface ControllerOptions extends Common {
  replicas?: number;
  /** What its pods look like. Their labels are the controller's (`app: NAME`) unless given here. */
  template?: PodOptions;
}

function controller(kind: string, name: string, options: ControllerOptions, spec: Json, status: Json) {
  const { template = {}, labels = { app: name } } = options;
  const podLabels = template.labels ?? labels;
  const body = {
    metadata: { generation: 1 },
    spec: {
      selector: { matchLabels: podLabels },
      template: { metadata: { labels: podLabels, annotations: template.annotations }, spec: podSpec(template) },
      ...spec,
    },
    status: { observedGeneration: 1, ...status },
  };
  return merge(merge(object('apps/v1', kind, name, {}, { ...options, labels }), body), {
    spec: options.spec ?? {},
    status: options.status ?? {},
    metadata: options.metadata ?? {},
  });
}

const allReady = (replicas: number) => ({ replicas, readyReplicas: replicas, availableReplicas: replicas });

export function replicaSet(name: string, { replicas = 1, ...options }: ControllerOptions = {}) {
  return controller('ReplicaSet', name, options, { replicas }, allReady(replicas));
}

export function deployment(name: string, { replicas = 1, ...options }: ControllerOptions = {}) {
  return controller('Deployment', name, options, { replicas }, { ...allReady(replicas), updatedReplicas: replicas });
}

export function statefulSet(name: string, { replicas = 1, ...options }: ControllerOptions = {}) {
  const status = { ...allReady(replicas), updatedReplicas: replicas, currentRevision: 'r1', updateRevision: 'r1' };
  return controller('StatefulSet', name, options, { replicas, serviceName: name }, status);
}

export function daemonSet(name: string, { replicas = 1, ...options }: ControllerOptions = {}) {
  const counts = ['desiredNumberScheduled', 'currentNumberScheduled', 'updatedNumberScheduled', 'numberReady'];
  return controller('DaemonSet', name, options, {}, Object.fromEntries(counts.map((key) => [key, replicas])));
}

export function job(name: string, { template = {}, ...options }: ControllerOptions = {}) {
  const spec = { ...podSpec(template), restartPolicy: 'Never' };
  const body = { spec: { template: { metadata: { labels: template.labels ?? { app: name } }, spec } } };
  return object('batch/v1', 'Job', name, body, options);
}

const CONTROLLERS = { ReplicaSet: replicaSet, StatefulSet: statefulSet, DaemonSet: daemonSet, Job: job };

export interface WorkloadOptions extends Omit<PodOptions, 'node' | 'owner'> {
  /** ReplicaSet unless given. A Deployment comes with its ReplicaSet, `NAME-r1`. */
  kind?: keyof typeof CONTROLLERS | 'Deployment';
  /** The wanted count, where it differs from the number of pods. */
  replicas?: number;
}

/** A controller and one pod for each entry of `nodes`: `NAME-0`, `NAME-1`, … The options describe the pods. */
export function workload(name: string, nodes: (string | undefined)[], options: WorkloadOptions = {}): ApiObject[] {
  const { kind = 'ReplicaSet', replicas = nodes.length, namespace, created } = options;
  const shared = { namespace, created, replicas };
  let template = { ...options, labels: { app: name, ...options.labels } as Labels };
  const owners: ApiObject[] = [];
  if (kind === 'Deployment') {
    const annotations = { 'deployment.kubernetes.io/revision': '1' };
    const owner = deployment(name, { ...shared, annotations, template });
    template = { ...template, labels: { ...template.labels, 'pod-template-hash': 'r1' } };
    owners.push(owner, replicaSet(`${name}-r1`, { ...shared, annotations, labels: template.labels, owner, template }));
  } else {
    owners.push(CONTROLLERS[kind](name, { ...shared, template }));
  }
  return [
    ...owners,
    ...nodes.map((node, index) => pod(`${name}-${index}`, { ...template, node, owner: owners.at(-1) })),
  ];
}

export interface BudgetOptions extends Common {
  /** `app: NAME` unless given. */
  selector?: Labels;
  minAvailable?: number | string;
  maxUnavailable?: number | string;
  /** For the status: the disruptions allowed (1), and the pods that it covers (2), all healthy. */
  allowed?: number;
  pods?: number;
}

export function budget(name: string, options: BudgetOptions = {}) {
  const { selector = { app: name }, allowed = 1, pods = Math.max(2, allowed), minAvailable } = options;
  const maxUnavailable = options.maxUnavailable ?? (minAvailable === undefined ? allowed : undefined);
  const health = { currentHealthy: pods, desiredHealthy: pods - allowed, expectedPods: pods };
  const body = {
    spec: { selector: { matchLabels: selector }, minAvailable, maxUnavailable },
    status: { observedGeneration: 1, disruptionsAllowed: allowed, ...health },
  };
  const metadata = { generation: 1, ...options.metadata };
  return object('policy/v1', 'PodDisruptionBudget', name, body, { ...options, metadata });
}

export function service(name: string, { selector = { app: name }, ...options }: Common & { selector?: Labels } = {}) {
  return object('v1', 'Service', name, { spec: { type: 'ClusterIP', selector, ports: [{ port: 80 }] } }, options);
}

/** `target` is `Kind/name`; `Deployment/NAME` unless given. */
export function hpa(name: string, options: Common & { target?: string; min?: number; max?: number } = {}) {
  const [kind, targetName] = (options.target ?? `Deployment/${name}`).split('/');
  const scaleTargetRef = { apiVersion: 'apps/v1', kind, name: targetName };
  const spec = { scaleTargetRef, minReplicas: options.min ?? 1, maxReplicas: options.max ?? 10 };
  return object('autoscaling/v2', 'HorizontalPodAutoscaler', name, { spec }, options);
}

export function namespace(name: string, options: Common = {}) {
  const labels = { 'kubernetes.io/metadata.name': name, ...options.labels };
  return object('v1', 'Namespace', name, {}, { ...options, labels });
}

export const priorityClass = (name: string, value: number) =>
  object('scheduling.k8s.io/v1', 'PriorityClass', name, { value });

const EBS_DRIVER = 'ebs.csi.aws.com';

/** A claim and the EBS volume `pv-NAME` that it is bound to, held to a zone if one is given. */
export function boundClaim(name: string, options: Common & { zone?: string; storageClass?: string } = {}) {
  const { zone, storageClass: storageClassName = 'gp3', namespace = 'default' } = options;
  const shared = { accessModes: ['ReadWriteOnce'], storageClassName };
  const status = { phase: 'Bound' };
  const volumeName = `pv-${name}`;
  const inZone = { matchExpressions: [{ key: 'topology.kubernetes.io/zone', operator: 'In', values: [zone] }] };
  const volumeSpec = {
    ...shared,
    capacity: { storage: '1Gi' },
    csi: { driver: EBS_DRIVER, volumeHandle: `vol-${name}` },
    claimRef: { namespace, name },
    nodeAffinity: zone && { required: { nodeSelectorTerms: [inZone] } },
  };
  const claimSpec = { ...shared, volumeName, resources: { requests: { storage: '1Gi' } } };
  const annotations = { 'pv.kubernetes.io/bind-completed': 'yes', ...options.annotations };
  return [
    object('v1', 'PersistentVolumeClaim', name, { spec: claimSpec, status }, { ...options, annotations }),
    object('v1', 'PersistentVolume', volumeName, { spec: volumeSpec, status }),
  ];
}

/** How many EBS volumes the node can attach. */
export function csiNode(name: string, count: number) {
  const drivers = [{ name: EBS_DRIVER, nodeID: name, allocatable: { count } }];
  return object('storage.k8s.io/v1', 'CSINode', name, { spec: { drivers } });
}

type Usage = Common & { cpu?: string; memory?: string; taken?: string };

function metrics(kind: string, name: string, options: Usage, shape: (usage: Json) => Json) {
  const { cpu = '100m', memory = '128Mi', taken: timestamp = ago(0) } = options;
  return object('metrics.k8s.io/v1beta1', kind, name, { timestamp, window: '15s', ...shape({ cpu, memory }) }, options);
}

export const nodeMetrics = (name: string, options: Usage = {}) =>
  metrics('NodeMetrics', name, options, (usage) => ({ usage }));

export const podMetrics = (name: string, options: Usage = {}) =>
  metrics('PodMetrics', name, options, (usage) => ({ containers: [{ name: 'app', usage }] }));

/** A snapshot: what `kubectl get -o json` writes. */
export const list = (...objects: (ApiObject | ApiObject[])[]) => ({
  apiVersion: 'v1',
  kind: 'List',
  items: objects.flat(),
});

export { policy, profile } from './policies.ts';
