import { bump, getOrAdd, groupBy } from '../../cluster/collections.ts';
import type { Pod } from '../../cluster/pod.ts';
import type { NodeState } from '../node-state.ts';
import type { Rule } from '../rule.ts';

/** By driver and volume handle, how many pods use it: a volume that pods share is attached once. */
type Attached = Map<string, Map<string, number>>;

export const attachLimits: Rule = ({ ledger }) => {
  const { index } = ledger;
  const limits = new Map(index.cluster.attachLimits.map(({ name, byDriver }) => [name, byDriver]));
  const attachmentsOf = (pod: Pod): { driver: string; handle: string }[] =>
    pod.claims.flatMap((claim) => index.volumeOf(pod, claim)?.attachment ?? []);

  const known = new Map<NodeState, Attached>();
  const count = (attached: Attached | undefined, pod: Pod, sign: number): void => {
    if (!attached || pod.claims.length === 0) return;
    for (const { driver, handle } of attachmentsOf(pod))
      bump(
        getOrAdd(attached, driver, () => new Map()),
        handle,
        sign,
      );
  };
  ledger.watch((pod, node, sign) => count(known.get(node), pod, sign));
  const attachedTo = (node: NodeState): Attached =>
    getOrAdd(known, node, () => {
      const attached: Attached = new Map();
      for (const resident of ledger.residentsOf(node)) count(attached, resident, 1);
      return attached;
    });

  return (pod) =>
    pod.claims.length === 0
      ? []
      : [...groupBy(attachmentsOf(pod), ({ driver }) => driver)].map(([driver, attachments]) => {
          const handles = [...new Set(attachments.map(({ handle }) => handle))];
          return {
            rejects(node) {
              const limit = limits.get(node.name)?.get(driver);
              if (limit === undefined) return undefined;
              const inUse = attachedTo(node).get(driver);
              const added = handles.filter((handle) => !inUse?.has(handle)).length;
              return added > 0 && (inUse?.size ?? 0) + added > limit ? 'cannot attach another volume' : undefined;
            },
          };
        });
};
