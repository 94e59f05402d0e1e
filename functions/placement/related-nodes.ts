import { once } from '../cluster/memoize.ts';
import type { Pod } from '../cluster/pod.ts';
import { HOSTNAME_LABEL } from '../cluster/well-known.ts';
import type { Pull } from './affinities.ts';
import type { NodeState } from './node-state.ts';
import type { Presence } from './presence.ts';
import type { Surroundings } from './rule.ts';
import { softSpreadsOf } from './scores/spread.ts';

const HOSTS_PER_TERM = 32;

export type RelatedNodes = (pod: Pod, fits: (node: NodeState) => boolean) => NodeState[];

const isByHost = ({ domains }: Pick<Pull, 'domains'>): boolean => domains.topologyKey === HOSTNAME_LABEL;

/** The nodes of pods that attract or crowd this one. They set the scale of those scores, so a shortlist needs some. */
export function relatedNodesIn({ ledger, spreads, affinities }: Surroundings): RelatedNodes {
  const byHostname = once(() => new Map(ledger.nodes.map((state) => [state.node.labels.get(HOSTNAME_LABEL), state])));
  return (pod, fits) => {
    // Some of many would depend on the order in which they were counted, and the plan must not.
    const allIfFew = (counts: Presence): NodeState[] | undefined => {
      const hostnames = counts.occupiedIfAtMost(HOSTS_PER_TERM);
      if (!hostnames) return undefined;
      const found: NodeState[] = [];
      for (const hostname of hostnames) {
        const node = byHostname().get(hostname);
        if (node && fits(node)) found.push(node);
      }
      return found;
    };
    const fullest = (counts: Presence): NodeState[] => {
      ledger.index.effort.spend(ledger.nodes.length);
      let [most, found]: [number, NodeState[]] = [0, []];
      for (const [hostname, node] of byHostname()) {
        const count = counts.get(hostname);
        if (count > most && fits(node)) [most, found] = [count, [node]];
      }
      return found;
    };
    return [
      ...softSpreadsOf(pod, spreads)
        .filter(isByHost)
        .flatMap(({ counts }) => allIfFew(counts) ?? []),
      ...affinities
        .pullsOn(pod)
        .filter(isByHost)
        .flatMap(({ counts }) => allIfFew(counts) ?? fullest(counts)),
    ];
  };
}
