import * as z from 'zod';
import { bump, getOrAdd, groupBy, memoize } from '../cluster/collections.ts';
import { leastImportantFirst } from '../cluster/eviction-order.ts';
import type { Pod, PodSpec } from '../cluster/pod.ts';
import { plural } from '../cluster/words.ts';
import type { NodeState } from '../placement/node-state.ts';
import { defineStrategy, type Proposals, type View } from '../planner/strategy.ts';
import { labelOf } from '../workloads/owners.ts';
import type { Owner } from '../workloads/types.ts';
import { names } from './arguments.ts';
import { activePodsOn, namespacesArg, whyPassedOver } from './scope.ts';

const args = z.strictObject({
  excludeOwnerKinds: names.optional().describe('Spare pods with a direct owner of these kinds.'),
  namespaces: namespacesArg,
});

/** The pods of one controller that run the same images. */
interface Replicas {
  readonly owner: Owner;
  readonly pods: readonly Pod[];
}

function replicasIn({ graph }: View): (pod: Pod) => Replicas | undefined {
  const imagesOf = memoize((spec: PodSpec) => spec.images.join(' '));
  const setsOf = memoize((owner: Owner) => {
    const byImages = groupBy(owner.pods, ({ spec }) => imagesOf(spec));
    return new Map([...byImages].map(([images, pods]) => [images, { owner, pods }]));
  });
  return (pod) => {
    const owner = graph.ownerOf(pod);
    return owner && setsOf(owner).get(imagesOf(pod.spec));
  };
}

/** How the replicas lie over the whole cluster, and the most that a node would hold if they lay evenly. */
function layoutOf({ pods }: Replicas, crowded: readonly Pod[], { ledger, placement }: View) {
  const counts = new Map<NodeState, number>();
  let total = 0;
  for (const pod of pods) {
    const node = pod.terminating ? undefined : ledger.locate(pod);
    if (!node) continue;
    bump(counts, node, 1);
    total++;
  }
  const usable = new Set<NodeState>();
  for (const [{ nodes }, [pod]] of groupBy(crowded, placement.eligibleFor)) {
    if (!pod) continue;
    for (const node of counts.keys()) if (nodes.has(node)) usable.add(node);
    for (const node of placement.withRoomFor(pod, total)) usable.add(node);
  }
  return { counts, total, share: usable.size < 2 ? total : Math.ceil(total / usable.size) };
}

function* spreadOut(replicas: Replicas, crowds: ReadonlyMap<NodeState, Pod[]>, view: View): Proposals {
  const { counts, total, share } = layoutOf(replicas, [...crowds.values()].flat(), view);
  for (const [home, pods] of crowds) {
    let here = pods.length;
    const rejects = (node: NodeState) =>
      (counts.get(node) ?? 0) + 1 < here ? undefined : 'have enough of its replicas';
    for (const pod of pods.sort(leastImportantFirst)) {
      if (here <= share) break;
      const reason = `its node runs ${here} of the ${total} pods of ${labelOf(replicas.owner)}; an even share is ${share}`;
      const outcome = yield { pod, aim: 'rebalance', reason, goal: { rejects } };
      if (!outcome.evicted) continue;
      here--;
      bump(counts, home, -1);
      if (outcome.destination) bump(counts, outcome.destination, 1);
    }
  }
}

export const duplicates = defineStrategy('RemoveDuplicates', 'balance', args, (settings) => {
  const excludedOwnerOf = (pod: Pod) => pod.owners.find(({ kind }) => settings.excludeOwnerKinds?.includes(kind));
  return {
    nodeLocal: false,
    *propose(view) {
      const replicasOf = replicasIn(view);
      const crowdsOf = new Map<Replicas, Map<NodeState, Pod[]>>();
      for (const node of view.nodes) {
        for (const siblings of groupBy(activePodsOn(node, view, settings), view.graph.ownerOf).values()) {
          if (siblings.length < 2) continue;
          for (const [replicas, pods] of groupBy(siblings, (pod) =>
            excludedOwnerOf(pod) ? undefined : replicasOf(pod),
          )) {
            if (pods.length > 1) getOrAdd(crowdsOf, replicas, () => new Map<NodeState, Pod[]>()).set(node, pods);
          }
        }
      }
      for (const [replicas, crowds] of crowdsOf) yield* spreadOut(replicas, crowds, view);
    },
    describe(pod, view) {
      const excluded = excludedOwnerOf(pod);
      const passedOver = whyPassedOver(settings, pod) ?? (excluded && `excludeOwnerKinds lists ${excluded.kind}`);
      const replicas = replicasIn(view)(pod);
      const home = view.ledger.homeOf(pod);
      if (passedOver || !replicas || !home) return passedOver ?? 'it has no controller';
      const here = activePodsOn(home, view).filter((other) => replicas.pods.includes(other));
      const { share } = layoutOf(replicas, here, view);
      const runs = `its node runs ${plural(here.length, 'pod')} of ${labelOf(replicas.owner)}`;
      return `${runs}, ${here.length > share ? 'and others go first' : `within an even share of ${share}`}`;
    },
  };
});
