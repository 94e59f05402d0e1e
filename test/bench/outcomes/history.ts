import { groupBy } from '../../../functions/cluster/collections.ts';
import type { ApiClient } from '../../support/api-client.ts';
import { waitFor } from '../../support/processes.ts';
import { watchPods } from '../../support/watch.ts';
import { type PodView, viewOf } from './pods.ts';

/** A pod, and the one that its ReplicaSet made in its stead. */
export interface Move {
  evicted: PodView;
  replacement: PodView | undefined;
}

export interface PodEvent {
  type: 'evicted' | 'created';
  pod: PodView;
}

/**
 * Nothing ties a new pod to the one it replaces. So it is paired with one of its workload's evictions that were
 * unanswered when it was made: the one from the node where it landed if there is one, else the oldest from a
 * node where no later one lands.
 */
export function pairUp(events: PodEvent[]): Move[] {
  return [...groupBy(events, ({ pod }) => pod.workload).values()].flatMap((ofWorkload) => {
    const moves: Move[] = [];
    const toCome = ofWorkload.filter(({ type }) => type === 'created').map(({ pod }) => pod);
    for (const { type, pod } of ofWorkload) {
      if (type === 'evicted') {
        moves.push({ evicted: pod, replacement: undefined });
        continue;
      }
      toCome.shift();
      const open = moves.filter(({ replacement }) => !replacement);
      const move =
        open.find(({ evicted }) => evicted.node === pod.node) ??
        open.find(({ evicted }) => !toCome.some(({ node }) => node === evicted.node)) ??
        open[0];
      if (move) move.replacement = pod;
    }
    return moves;
  });
}

/** Follows every pod, because a pod may be made and evicted again between two lists. */
export async function followPods(admin: ApiClient) {
  const pods = new Map<string, PodView>();
  const events: PodEvent[] = [];
  let changedMs = Date.now();
  const marks = new Set<unknown>();
  const watch = await watchPods(admin, (type, object) => {
    if (object.metadata.namespace === 'kube-system') marks.add(object.metadata.resourceVersion);
    changedMs = Date.now();
    const seen = viewOf(object);
    const pod = pods.get(seen.name) ?? seen;
    if (type === 'ADDED') events.push({ type: 'created', pod });
    if (pod.state !== 'leaving' && (seen.state === 'leaving' || type === 'DELETED'))
      events.push({ type: 'evicted', pod });
    // In place, so that an earlier event shows where its pod landed.
    pods.set(pod.name, Object.assign(pod, seen));
    if (type === 'DELETED') pods.delete(pod.name);
  });
  return {
    pods(): PodView[] {
      watch.check();
      return [...pods.values()];
    },
    /** Waits until every change so far has been seen, by making one more, to a DaemonSet's pod. */
    async catchUp() {
      const daemon = [...pods.values()].find(({ workload }) => !workload);
      const annotations = { 'example.com/mark': String(marks.size) };
      const { metadata } = await admin.patch(`Pod/kube-system/${daemon?.name}`, { metadata: { annotations } });
      await waitFor('the watch to catch up', () => marks.has(metadata.resourceVersion));
    },
    quietForMs: () => Date.now() - changedMs,
    /** Those since the last call. */
    takeMoves: () => pairUp(events.splice(0)),
    stop: watch.stop,
  };
}
