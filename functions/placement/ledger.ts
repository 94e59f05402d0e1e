import type { ClusterIndex } from '../cluster/cluster-index.ts';
import { isFinished, type Pod } from '../cluster/pod.ts';
import { NodeState } from './node-state.ts';

export type Watcher = (pod: Pod, node: NodeState, sign: 1 | -1) => void;

/**
 * Where every pod would be if the plan so far came true. An evicted pod stands for its own replacement: it moves to
 * the node that is reserved for it, or to nowhere.
 */
export class Ledger {
  readonly index: ClusterIndex;
  readonly nodes: readonly NodeState[];
  /** The nodes of each lasting move, in order, so that what was derived from their totals can catch up. */
  readonly changes: NodeState[] = [];
  private readonly byName: ReadonlyMap<string, NodeState>;
  private readonly moved = new Map<Pod, NodeState | null>();
  private readonly watchers: Watcher[] = [];

  constructor(index: ClusterIndex) {
    this.index = index;
    this.nodes = index.nodes.map((node) => new NodeState(node));
    this.byName = new Map(this.nodes.map((state) => [state.name, state]));
    for (const pod of index.pods) {
      const home = this.homeOf(pod);
      home?.pods.push(pod);
      if (!isFinished(pod)) home?.count(pod, 1);
    }
  }

  nodeNamed(name: string | undefined): NodeState | undefined {
    return name === undefined ? undefined : this.byName.get(name);
  }

  /** The node that the pod was bound to when the cluster was read. */
  homeOf(pod: Pod): NodeState | undefined {
    return this.nodeNamed(pod.nodeName);
  }

  /** Where the pod, or its replacement, takes up room now. */
  locate(pod: Pod): NodeState | undefined {
    const moved = this.moved.get(pod);
    if (moved !== undefined) return moved ?? undefined;
    return isFinished(pod) ? undefined : this.homeOf(pod);
  }

  residentsOf(node: NodeState): Pod[] {
    return [...node.pods.filter((pod) => this.locate(pod) === node), ...node.arrivals];
  }

  /** Tells the watcher of every later arrival and departure. */
  watch(watcher: Watcher): void {
    this.watchers.push(watcher);
  }

  move(pod: Pod, to: NodeState | undefined): void {
    for (const node of [this.locate(pod), to]) if (node) this.changes.push(node);
    this.shift(pod, to);
  }

  /** A move that the caller takes back before anyone else looks. */
  shift(pod: Pod, to: NodeState | undefined): void {
    const from = this.locate(pod);
    const home = this.homeOf(pod);
    if (from) {
      if (from !== home) from.arrivals.splice(from.arrivals.indexOf(pod), 1);
      this.count(pod, from, -1);
    }
    this.moved.set(pod, to ?? null);
    if (to) {
      if (to !== home) to.arrivals.push(pod);
      this.count(pod, to, 1);
    }
  }

  private count(pod: Pod, node: NodeState, sign: 1 | -1): void {
    node.count(pod, sign);
    for (const watcher of this.watchers) watcher(pod, node, sign);
  }
}
