import { type Common, CREATED, type Json, merge, object } from './base.ts';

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

export function podSpec({ cpu = '100m', memory = '128Mi', image = 'app:1', claims, spec }: PodOptions) {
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
