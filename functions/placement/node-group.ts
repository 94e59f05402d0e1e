import { compareText } from '../cluster/collections.ts';
import type { Pod } from '../cluster/pod.ts';
import { type NodeState, requestOf } from './node-state.ts';

const fullness = (node: NodeState): number =>
  node.scoredCpu / (node.cpuCapacity || 1) + node.scoredMemory / (node.memoryCapacity || 1);

interface Member {
  readonly node: NodeState;
  fullness: number;
}

const emptiestFirst = (a: Member, b: Member): number =>
  a.fullness - b.fullness || compareText(a.node.name, b.node.name);

/** After this few moves, nudging the order is quicker than sorting again. */
const FEW_MOVES = 16;

/** Nodes that a pod has no reason to tell apart but their load and their residents, kept in order of load. */
export class NodeGroup {
  readonly members: Member[];
  private version = Number.NEGATIVE_INFINITY;
  private mostFreeCpu = 0;
  private mostFreeMemory = 0;
  private mostFreeSlots = 0;

  constructor(nodes: readonly NodeState[]) {
    this.members = nodes.map((node) => ({ node, fullness: 0 }));
  }

  /** False means that the pod fits none of them, which spares a full cluster a search for every pod. */
  mayHaveRoomFor(pod: Pod): boolean {
    return (
      this.mostFreeSlots > 0 &&
      requestOf(pod, 'cpu') <= this.mostFreeCpu &&
      requestOf(pod, 'memory') <= this.mostFreeMemory
    );
  }

  catchUp(version: number): void {
    if (version === this.version) return;
    let [cpu, memory, slots] = [0, 0, 0];
    for (const member of this.members) {
      const { node } = member;
      member.fullness = fullness(node);
      cpu = Math.max(cpu, node.cpuCapacity - node.cpu);
      memory = Math.max(memory, node.memoryCapacity - node.memory);
      slots = Math.max(slots, node.podCapacity - node.podCount);
    }
    this.mostFreeCpu = cpu;
    this.mostFreeMemory = memory;
    this.mostFreeSlots = slots;
    if (version - this.version > FEW_MOVES) this.members.sort(emptiestFirst);
    else insertionSort(this.members);
    this.version = version;
  }
}

function insertionSort(members: Member[]): void {
  members.forEach((member, from) => {
    let at = from;
    for (; at > 0; at--) {
      const before = members[at - 1];
      if (!before || emptiestFirst(before, member) < 0) break;
      members[at] = before;
    }
    members[at] = member;
  });
}
