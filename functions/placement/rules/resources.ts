import { requestOf } from '../node-state.ts';
import type { Rule } from '../rule.ts';

export const resources: Rule = () => (pod) => {
  const cpu = requestOf(pod, 'cpu');
  const memory = requestOf(pod, 'memory');
  const others = [...pod.spec.requests].filter(([name, amount]) => amount > 0 && name !== 'cpu' && name !== 'memory');
  return [
    {
      rejects(node) {
        // A request of zero fits even a node that is overcommitted.
        if (cpu > 0 && node.cpu + cpu > node.cpuCapacity) return 'lack cpu';
        if (memory > 0 && node.memory + memory > node.memoryCapacity) return 'lack memory';
        if (node.podCount >= node.podCapacity) return 'have no free pod slot';
        for (const [name, amount] of others) {
          if (node.requested(name) + amount > node.capacity(name)) return `lack ${name}`;
        }
        return undefined;
      },
    },
  ];
};
