import type { Pod } from '../../cluster/pod.ts';
import { HOSTNAME_LABEL } from '../../cluster/well-known.ts';
import type { Score } from '../rule.ts';
import type { Spread, Spreads } from '../spreads.ts';

const WEIGHT = 2;

/** A pod that declares any constraint, even a hard one, gets none of the built-in ones. */
export const softSpreadsOf = (pod: Pod, spreads: Spreads): readonly Spread[] =>
  pod.spec.spread.length === 0
    ? spreads.builtIn(pod)
    : spreads.declared(pod).filter(({ constraint }) => !constraint.hard);

export const spread: Score = (pod, nodes, { spreads, fitting }) => {
  const soft = softSpreadsOf(pod, spreads);
  if (soft.length === 0) return undefined;

  // A node without a declared key gets no points, whereas a built-in key that it lacks is merely passed over.
  const scored =
    pod.spec.spread.length === 0
      ? nodes
      : nodes.filter(({ node }) => soft.every(({ constraint }) => node.labels.has(constraint.topologyKey)));
  const crowding = scored.map(() => 0);
  for (const { constraint, counts } of soft) {
    const domains = scored.map(({ node }) => node.labels.get(constraint.topologyKey));
    const size =
      constraint.topologyKey === HOSTNAME_LABEL ? fitting - (nodes.length - scored.length) : new Set(domains).size;
    const perPod = Math.log(size + 2);
    domains.forEach((domain, at) => {
      if (domain !== undefined)
        crowding[at] = (crowding[at] ?? 0) + counts.get(domain) * perPod + constraint.maxSkew - 1;
    });
  }

  const rounded = crowding.map(Math.round);
  const [least, most] = [Math.min(...rounded), Math.max(...rounded)];
  const points = rounded.map((own) => WEIGHT * (most === 0 ? 100 : Math.floor((100 * (most + least - own)) / most)));
  return scored.length === nodes.length ? points : nodes.map((node) => points[scored.indexOf(node)] ?? 0);
};
