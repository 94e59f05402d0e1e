import type { Node } from '../cluster/node.ts';
import { PACKING_TAINT } from '../cluster/well-known.ts';
import type { ApiClient } from './client.ts';
import { undefinedIfAbsent, wasRefused } from './errors.ts';
import type { TimeLimit } from './http/time-limit.ts';
import { isRecord } from './shapes/shape.ts';

export const PACKING_ROLE = 'rbac-packing-taint.yml';

const MAX_CONFLICTS = 3;

/** Undefined for a node without the taint. A value that is no time has expired. */
export function packingTaintExpiryMs({ taints }: Node): number | undefined {
  const taint = taints.find(({ key }) => key === PACKING_TAINT);
  return taint && (Number(taint.value) * 1000 || 0);
}

/** Puts the packing taint on a node, or without `untilMs` takes it off. */
export async function setPackingTaint(client: ApiClient, node: string, untilMs: number | undefined, limit: TimeLimit) {
  const what = `${untilMs === undefined ? 'remove the packing taint from' : 'put the packing taint on'} ${node}`;
  const call = { what, path: `/api/v1/nodes/${encodeURIComponent(node)}`, limit, role: PACKING_ROLE };
  for (let conflicts = 0; ; conflicts++) {
    const { metadata, spec } = (await client.json(call, 'Node').catch(undefinedIfAbsent)) ?? {};
    if (!isRecord(metadata)) return;
    const present = isRecord(spec) && Array.isArray(spec.taints) ? spec.taints : [];
    const taints = present.filter((taint) => !isRecord(taint) || taint.key !== PACKING_TAINT);
    if (untilMs !== undefined) {
      taints.push({ key: PACKING_TAINT, value: String(Math.ceil(untilMs / 1000)), effect: 'PreferNoSchedule' });
    }
    // A patch replaces the whole list. The version keeps it from undoing a taint that somebody has just added.
    const body = { metadata: { resourceVersion: metadata.resourceVersion }, spec: { taints } };
    try {
      await client.json({ ...call, method: 'PATCH', body }, 'Node').catch(undefinedIfAbsent);
      return;
    } catch (error) {
      if (!wasRefused(error, 409) || conflicts === MAX_CONFLICTS) throw error;
    }
  }
}
