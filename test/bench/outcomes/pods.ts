import type { ApiObject, Json } from '../../support/objects.ts';
import { POOL_LABEL } from '../generator/templates.ts';

/** What the benchmark needs of a generated pod. It is read from the API object, not through the product's model. */
export interface PodView {
  name: string;
  /** Empty for a DaemonSet's pod. */
  workload: string;
  node: string | undefined;
  state: 'leaving' | 'running' | 'unschedulable' | 'starting';
  millicores: number;
  pool: string | undefined;
  /** Of its hard spread over zones. The typical policy leaves soft constraints alone. */
  maxSkew: number | undefined;
}

interface Spec extends Json {
  nodeName?: string;
  containers: { resources: { requests: { cpu: string } } }[];
  topologySpreadConstraints?: { maxSkew: number; whenUnsatisfiable: string }[];
}

export const millicoresOf = (cpu: string) => (cpu.endsWith('m') ? Number.parseInt(cpu, 10) : Number(cpu) * 1000);

const POOL_TERM = new RegExp(`"${POOL_LABEL}","operator":"In","values":\\["(\\w+)"`);

function stateOf({ metadata, spec, status }: ApiObject): PodView['state'] {
  if (metadata.deletionTimestamp) return 'leaving';
  if (status?.phase === 'Running') return 'running';
  return !spec?.nodeName && JSON.stringify(status).includes('"Unschedulable"') ? 'unschedulable' : 'starting';
}

export function viewOf(pod: ApiObject): PodView {
  const { name, namespace, labels } = pod.metadata;
  const spec = pod.spec as Spec;
  return {
    name,
    workload: namespace === 'kube-system' ? '' : (labels?.app ?? ''),
    node: spec.nodeName,
    state: stateOf(pod),
    millicores: spec.containers.reduce((total, { resources }) => total + millicoresOf(resources.requests.cpu), 0),
    pool: POOL_TERM.exec(JSON.stringify(spec.affinity ?? {}))?.[1],
    maxSkew: spec.topologySpreadConstraints?.find((each) => each.whenUnsatisfiable === 'DoNotSchedule')?.maxSkew,
  };
}
