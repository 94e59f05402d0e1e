import type { Node } from '../../cluster/node.ts';
import { CORDON_TAINT } from '../../cluster/well-known.ts';
import type { Safeguards } from '../settings.ts';
import { ALLOW, type Guard, hold } from './guard.ts';

type Settings = Required<Safeguards>['draining'];

const REMOVAL_TAINTS = ['ToBeDeletedByClusterAutoscaler', 'karpenter.sh/disrupted', 'karpenter.sh/disruption'];

const drainKeysOf = ({ taints }: Settings): ReadonlySet<string> =>
  new Set([CORDON_TAINT, ...REMOVAL_TAINTS, ...taints]);

function signOfDrain(node: Node, drainKeys: ReadonlySet<string>): string | undefined {
  if (node.cordoned) return 'is cordoned';
  if (node.terminating) return 'is being deleted';
  const mark = node.taints.find(({ key }) => drainKeys.has(key));
  return mark && `is being drained, by its taint ${mark.key}`;
}

export function draining(settings: Settings): Guard {
  const drainKeys = drainKeysOf(settings);
  return {
    stage: 'safeguard',
    name: 'draining',
    local: true,
    judge({ home: { node }, proposal }) {
      if (proposal.namedTaints?.some((key) => drainKeys.has(key))) return ALLOW;
      const sign = signOfDrain(node, drainKeys);
      return sign ? hold('NodeDraining', `its node ${node.name} ${sign}`) : ALLOW;
    },
  };
}

/** A node that is being drained looks invitingly empty, and its taint does not stop a pod that tolerates everything. */
export function drainingDestination(settings: Settings): Guard {
  const drainKeys = drainKeysOf(settings);
  return {
    stage: 'placement',
    name: 'draining at the destination',
    judge({ proposal, replacement, ranked }) {
      if (proposal.aim !== 'rebalance' || replacement.kind !== 'scheduled') return ALLOW;
      const [best] = ranked();
      for (const { node, score } of ranked()) {
        if (score !== best?.score) break;
        const sign = signOfDrain(node.node, drainKeys);
        if (sign) return hold('NoBenefit', `the scheduler might choose ${node.name}, which ${sign}`);
      }
      return ALLOW;
    },
  };
}
