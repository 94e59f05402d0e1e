import { sum } from '../../cluster/collections.ts';
import { FORBIDDEN } from '../affinities.ts';
import type { Score } from '../rule.ts';

const WEIGHT = 2;

export const preferredPodAffinity: Score = (pod, nodes, { affinities }) => {
  const pulls = affinities.pullsOn(pod).filter(({ weight, counts }) => weight !== FORBIDDEN && counts.total > 0);
  if (pulls.length === 0) return undefined;
  const raw = nodes.map((node) => sum(pulls, ({ weight, counts, domains }) => weight * counts.get(domains.of(node))));
  const least = Math.min(...raw);
  const range = Math.max(...raw) - least;
  return range === 0 ? undefined : raw.map((points) => WEIGHT * Math.floor(100 * ((points - least) / range)));
};
