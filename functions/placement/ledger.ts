import type { ClusterIndex } from '../cluster/cluster-index.ts';
import type { Node } from '../cluster/node.ts';
import { isFinished, type Pod } from '../cluster/pod.ts';
import { NodeState } from './node-state.ts';

type Watcher = (pod: Pod, node: NodeState, sign: 1 | -1) => void;

/** Where a pod takes up room, and in what size: its own, or its replacement's. */
interface Seat {
  readonly node: NodeState | undefined;
  readonly size: Pod;
}

/** The changes since `Ledger.fork`. Forks nest, and end in the reverse order. */
export interface Fork {
  commit(): void;
  /** Also after `commit`, as long as no later change has touched the same pods. */
  revert(): void;
}

/**
 * Where every pod would be if the plan so far came true. An evicted pod stands for its own replacement: it moves to
 * the node that is reserved for it, or to nowhere.
 */
export class Ledger {
  readonly index: ClusterIndex;
  readonly nodes: readonly NodeState[];
  /** The nodes of each lasting move, in order, so that what was derived from their totals can catch up. */
  readonly changes: NodeState[] = [];
  /** Pods that were not there when the cluster was read. */
  readonly added = new Set<Pod>();
  /** Rises when a node itself changes, so that what was derived from its labels or taints is worked out again. */
  nodesVersion = 0;
  private readonly byName: ReadonlyMap<string, NodeState>;
  private readonly seats = new Map<Pod, Seat>();
  private readonly watchers: Watcher[] = [];
  /** How to take back each change of the innermost fork. */
  private journal: (() => void)[] | undefined;
  private glancing = false;

  constructor(index: ClusterIndex) {
    this.index = index;
    this.nodes = index.nodes.map((node, position) => new NodeState(node, position));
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
    const seat = this.seats.get(pod);
    if (seat) return seat.node;
    return isFinished(pod) || this.added.has(pod) ? undefined : this.homeOf(pod);
  }

  residentsOf(node: NodeState): Pod[] {
    return [...node.pods.filter((pod) => this.locate(pod) === node), ...node.arrivals];
  }

  /** Tells the watcher of every later arrival and departure. */
  watch(watcher: Watcher): void {
    this.watchers.push(watcher);
  }

  /** `size` is the pod whose requests are counted at the destination. */
  move(pod: Pod, to: NodeState | undefined, size: Pod = pod): void {
    const before = this.seats.get(pod);
    this.journal?.push(() => this.seat(pod, before));
    this.seat(pod, { node: to, size });
  }

  add(pod: Pod, to: NodeState | undefined): void {
    this.journal?.push(() => this.added.delete(pod));
    this.added.add(pod);
    this.move(pod, to);
  }

  /** Lays our taint on the nodes, or takes it off. It only scores, so the cached eligibility stands. */
  steer(nodes: Iterable<NodeState>, tainted = true): void {
    for (const node of nodes) {
      if (node.tainted === tainted) continue;
      node.tainted = tainted;
      this.journal?.push(() => {
        node.tainted = !tainted;
      });
    }
  }

  /** For good, whatever forks are open. */
  updateNode(node: Node): void {
    const state = this.nodeNamed(node.name);
    if (!state) return;
    state.node = node;
    this.nodesVersion++;
    this.changes.push(state);
  }

  fork(): Fork {
    const outer = this.journal;
    const own: (() => void)[] = [];
    this.journal = own;
    const revert = (): void => {
      for (const undo of own.splice(0).reverse()) undo();
      if (this.journal === own) this.journal = outer;
    };
    // Listed at once, so that a fork which an exception leaves open ends with the one around it.
    outer?.push(revert);
    return {
      revert,
      commit: () => {
        this.journal = outer;
      },
    };
  }

  /** Runs `look` on a fork that is reverted at once. Its moves stay out of `changes`, so nothing has to catch up. */
  glance<Result>(look: () => Result): Result {
    const { glancing } = this;
    const fork = this.fork();
    this.glancing = true;
    try {
      return look();
    } finally {
      fork.revert();
      this.glancing = glancing;
    }
  }

  /** Without a seat, the pod is as it was read. */
  private seat(pod: Pod, seat: Seat | undefined): void {
    this.count(pod, -1);
    if (seat) this.seats.set(pod, seat);
    else this.seats.delete(pod);
    this.count(pod, 1);
  }

  private count(pod: Pod, sign: 1 | -1): void {
    const node = this.locate(pod);
    if (!node) return;
    if (node !== this.homeOf(pod) || this.added.has(pod)) node.noteArrival(pod, sign);
    node.count(this.seats.get(pod)?.size ?? pod, sign);
    if (!this.glancing) this.changes.push(node);
    for (const watcher of this.watchers) watcher(pod, node, sign);
  }
}

/** What strategies and guards get: they may look, and only the planner books. */
export type LedgerView = Readonly<Pick<Ledger, 'index' | 'nodes' | 'nodeNamed' | 'homeOf' | 'locate' | 'residentsOf'>>;
