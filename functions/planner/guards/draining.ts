import { CORDON_TAINT } from '../../cluster/well-known.ts';
import type { Safeguards } from '../settings.ts';
import { ALLOW, type Guard, hold } from './guard.ts';

const REMOVAL_TAINTS = ['ToBeDeletedByClusterAutoscaler', 'karpenter.sh/disrupted', 'karpenter.sh/disruption'];

export function draining({ taints }: Required<Safeguards>['draining']): Guard {
  const drainKeys = new Set([CORDON_TAINT, ...REMOVAL_TAINTS, ...taints]);
  return {
    stage: 'safeguard',
    name: 'draining',
    local: true,
    judge({ home: { node }, proposal }) {
      if (proposal.namedTaints?.some((key) => drainKeys.has(key))) return ALLOW;
      if (node.cordoned) return hold('NodeDraining', `its node ${node.name} is cordoned`);
      if (node.terminating) return hold('NodeDraining', `its node ${node.name} is being deleted`);
      const mark = node.taints.find(({ key }) => drainKeys.has(key));
      return mark ? hold('NodeDraining', `its node ${node.name} is being drained, by its taint ${mark.key}`) : ALLOW;
    },
  };
}
