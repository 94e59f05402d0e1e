import { sum } from '../../cluster/collections.ts';
import type { Node } from '../../cluster/node.ts';
import type { PodSpec } from '../../cluster/pod.ts';
import type { Score } from '../rule.ts';
import { matchesTerm } from '../rules/node-affinity.ts';
import { tolerates } from '../rules/taints.ts';

const AFFINITY_WEIGHT = 2;
const TAINT_WEIGHT = 3;

export const preferenceFor = (spec: PodSpec, node: Node): number =>
  sum(spec.preferredNodeTerms, ({ weight, term }) => (matchesTerm(term, node) ? weight : 0));

export const softTaintsOn = (spec: PodSpec, node: Node): number =>
  node.taints.length &&
  sum(node.taints, (taint) => Number(taint.effect === 'PreferNoSchedule' && !tolerates(spec, taint)));

function relativeToMost(amounts: readonly number[], weight: number): number[] | undefined {
  const most = Math.max(...amounts);
  return most === 0 ? undefined : amounts.map((amount) => weight * Math.floor((100 * amount) / most));
}

export const preferredNodeAffinity: Score = ({ spec }, nodes) =>
  spec.preferredNodeTerms.length === 0
    ? undefined
    : relativeToMost(
        nodes.map(({ node }) => preferenceFor(spec, node)),
        AFFINITY_WEIGHT,
      );

export const softTaints: Score = ({ spec }, nodes) =>
  relativeToMost(
    nodes.map(({ node }) => softTaintsOn(spec, node)),
    TAINT_WEIGHT,
  )?.map((penalty) => 100 * TAINT_WEIGHT - penalty);
