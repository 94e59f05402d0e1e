import { sum } from '../../cluster/collections.ts';
import type { Pod } from '../../cluster/pod.ts';
import { type NodeState, requestOf } from '../node-state.ts';
import type { Score } from '../rule.ts';

/** The scheduler keeps a nominated pod's room when it filters, but scores the node as if that pod were not coming. */
const requestedOn = (node: NodeState, resource: string): number =>
  node.requested(resource) - sum(node.nominees, (pod) => requestOf(pod, resource));

/** What the node is scored as holding once the pod is there. */
function usedOn(node: NodeState, resource: string, own: number): number {
  if (resource === 'cpu') return node.scoredCpu - sum(node.nominees, ({ spec }) => spec.scoredCpu) + own;
  if (resource === 'memory') return node.scoredMemory - sum(node.nominees, ({ spec }) => spec.scoredMemory) + own;
  return requestedOn(node, resource) + own;
}

function capacityOf(node: NodeState, resource: string): number {
  if (resource === 'cpu') return node.cpuCapacity;
  return resource === 'memory' ? node.memoryCapacity : node.capacity(resource);
}

function scoredRequestOf(pod: Pod, resource: string): number {
  const { scoredCpu, scoredMemory, scoredOnArrival } = pod.spec;
  if (resource === 'cpu') return scoredOnArrival?.get(resource) ?? scoredCpu;
  return resource === 'memory' ? (scoredOnArrival?.get(resource) ?? scoredMemory) : requestOf(pod, resource);
}

/** An extended resource is scored only for pods that ask for it. */
const ALWAYS_SCORED = ['cpu', 'memory', 'ephemeral-storage'];

/** Whole points, rounded down at each step as the scheduler rounds them: ties matter. */
export const allocation: Score = (pod, nodes, { scoring }) => {
  const scored = [...scoring.weights]
    .map(([resource, weight]) => ({ resource, weight, own: scoredRequestOf(pod, resource) }))
    .filter(({ resource, own }) => own > 0 || ALWAYS_SCORED.includes(resource));
  const packs = scoring.type === 'MostAllocated';
  return nodes.map((node) => {
    let points = 0;
    let totalWeight = 0;
    for (const { resource, weight, own } of scored) {
      const capacity = capacityOf(node, resource);
      if (capacity === 0) continue;
      const taken = Math.min(usedOn(node, resource, own), capacity);
      points += weight * Math.floor(((packs ? taken : capacity - taken) * 100) / capacity);
      totalWeight += weight;
    }
    return totalWeight === 0 ? 0 : Math.floor(points / totalWeight);
  });
};

/** From this version on, a pod that requests neither cpu nor memory gets no score for balance. */
const SKIPS_BEST_EFFORT_FROM = 33;
/** From this version on, the score is the change in balance that the pod brings. */
const SCORES_CHANGE_FROM = 36;
/** For a snapshot that names no version. */
const ASSUMED_VERSION = 34;

function evennessOf(node: NodeState, cpu: number, memory: number): number {
  if (node.cpuCapacity === 0 || node.memoryCapacity === 0) return 100;
  const cpuShare = Math.min(1, (requestedOn(node, 'cpu') + cpu) / node.cpuCapacity);
  const memoryShare = Math.min(1, (requestedOn(node, 'memory') + memory) / node.memoryCapacity);
  return Math.floor((1 - Math.abs(cpuShare - memoryShare) / 2) * 100);
}

/** Favours nodes whose cpu and memory would be equally used. */
export const balance: Score = (pod, nodes, { ledger }) => {
  const cpu = requestOf(pod, 'cpu');
  const memory = requestOf(pod, 'memory');
  const minor = ledger.index.minorVersion ?? ASSUMED_VERSION;
  if (cpu === 0 && memory === 0 && minor >= SKIPS_BEST_EFFORT_FROM) return undefined;
  if (minor < SCORES_CHANGE_FROM) return nodes.map((node) => evennessOf(node, cpu, memory));
  return nodes.map((node) => 50 + Math.floor((50 + evennessOf(node, cpu, memory) - evennessOf(node, 0, 0)) / 2));
};
