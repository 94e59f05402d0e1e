import { groupBy, sum } from '../../../functions/cluster/collections.ts';
import type { ApiObject, Labels } from '../../support/objects.ts';
import { POOL_LABEL, ZONE_LABEL } from '../generator/templates.ts';
import { millicoresOf, type PodView } from './pods.ts';

export const DRIFT = {
  tainted: 'pods on tainted nodes',
  homeless: 'the same, or left Pending',
  skewed: 'skewed workloads',
  duplicates: 'duplicates',
  loadSpread: 'spread of load',
};

export type Drift = Record<keyof typeof DRIFT, number>;

function standardDeviation(values: number[]): number {
  const mean = sum(values, (value) => value) / values.length;
  return Math.sqrt(sum(values, (value) => (value - mean) ** 2) / values.length);
}

/**
 * A pod that was evicted from a tainted node to nowhere is off it, but no better placed, so Pending pods are also counted.
 * A workload is skewed when it breaks its hard spread over zones. Duplicates are its pods beyond an even share on a
 * node. The spread of load is the standard deviation of cpu requests on untainted nodes, in percentage points.
 */
export function driftOf(nodeObjects: ApiObject[], pods: PodView[]): Drift {
  const nodes = nodeObjects.map(({ metadata: { name, labels = {} }, spec, status = {} }) => ({
    name,
    zone: labels[ZONE_LABEL],
    pool: labels[POOL_LABEL],
    tainted: spec?.taints !== undefined,
    millicores: millicoresOf((status.allocatable as Labels).cpu ?? ''),
  }));
  const podsOn = groupBy(pods, ({ node }) => node);
  const load = (node: (typeof nodes)[number]) =>
    (100 * sum(podsOn.get(node.name) ?? [], ({ millicores }) => millicores)) / node.millicores;
  const loadSpread = standardDeviation(nodes.filter(({ tainted }) => !tainted).map(load));
  const drift = { tainted: 0, skewed: 0, duplicates: 0, loadSpread };

  for (const replicas of groupBy(pods, ({ workload }) => workload || undefined).values()) {
    const { pool, maxSkew } = replicas[0] ?? {};
    const countOn = ({ name }: { name: string }) => replicas.filter(({ node }) => node === name).length;
    const eligible = nodes.filter((node) => !pool || node.pool === pool);
    const byZone = [...groupBy(eligible, ({ zone }) => zone).values()].map((inZone) => sum(inZone, countOn));
    const evenShare = Math.ceil(replicas.length / (eligible.filter(({ tainted }) => !tainted).length || 1));
    drift.tainted += sum(nodes, (node) => (node.tainted ? countOn(node) : 0));
    drift.skewed += Number(maxSkew !== undefined && Math.max(...byZone) - Math.min(...byZone) > maxSkew);
    drift.duplicates += sum(nodes, (node) => Math.max(0, countOn(node) - evenShare));
  }
  return { ...drift, homeless: drift.tainted + pods.filter(({ node }) => node === undefined).length };
}
