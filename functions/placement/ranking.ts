import type { Pod } from '../cluster/pod.ts';
import type { NodeState } from './node-state.ts';
import type { Score, ScoreContext } from './rule.ts';
import { imageLocality } from './scores/images.ts';
import { preferredNodeAffinity, softTaints } from './scores/node-preferences.ts';
import { preferredPodAffinity } from './scores/pod-preferences.ts';
import { allocation, balance } from './scores/resources.ts';
import { spread } from './scores/spread.ts';

const SCORES: readonly Score[] = [
  allocation,
  balance,
  preferredNodeAffinity,
  softTaints,
  spread,
  preferredPodAffinity,
  imageLocality,
];

export interface Ranked {
  readonly node: NodeState;
  readonly score: number;
}

/** Best first. The scheduler breaks a tie at random; we break it by name. */
export function rank(pod: Pod, nodes: readonly NodeState[], context: ScoreContext): Ranked[] {
  const ranked = nodes.map((node) => ({ node, score: 0 }));
  if (nodes.length < 2) return ranked;
  context.ledger.index.effort.spend(nodes.length * SCORES.length);
  for (const score of SCORES) {
    const points = score(pod, nodes, context);
    if (!points) continue;
    ranked.forEach((entry, at) => {
      entry.score += points[at] ?? 0;
    });
  }
  return ranked.sort((a, b) => b.score - a.score || a.node.position - b.node.position);
}
