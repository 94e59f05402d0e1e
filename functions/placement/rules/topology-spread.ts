import type { Rule } from '../rule.ts';
import { countsItself, floorOf } from '../spreads.ts';

export const topologySpread: Rule =
  ({ spreads }) =>
  (pod) =>
    spreads
      .declared(pod)
      .filter(({ constraint }) => constraint.hard)
      .map((spread) => {
        const { topologyKey, maxSkew } = spread.constraint;
        const most = floorOf(spread, spread.counts) + maxSkew - Number(countsItself(spread, pod));
        const skewed = `would break the spread over ${topologyKey}`;
        return {
          topologyKey,
          rejects({ node }) {
            const domain = node.labels.get(topologyKey);
            if (domain === undefined) return `lack the label ${topologyKey}`;
            return spread.counts.get(domain) > most ? skewed : undefined;
          },
        };
      });
