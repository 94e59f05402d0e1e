import type { ClusterIndex } from '../cluster/cluster-index.ts';
import { isFargate, type Node } from '../cluster/node.ts';
import { isDaemon, isFinished, type Pod } from '../cluster/pod.ts';

/** What follows when a pod is evicted. Only a `scheduled` replacement needs a place found for it. */
export type Replacement =
  { readonly kind: 'none' | 'daemon' | 'fargate' | 'scheduled' } | { readonly kind: 'unknown'; readonly why: string };

export const usesDefaultScheduler = (pod: Pod): boolean => pod.spec.schedulerName === 'default-scheduler';

export function replacementOf(pod: Pod, home: Node, index: ClusterIndex): Replacement {
  if (isFinished(pod) || !pod.controller) return { kind: 'none' };
  if (isDaemon(pod)) return { kind: 'daemon' };
  if (isFargate(home)) return { kind: 'fargate' };
  const why = whyUnknown(pod, index);
  return why ? { kind: 'unknown', why } : { kind: 'scheduled' };
}

export function whyUnknown(pod: Pod, index: ClusterIndex): string | undefined {
  if (!usesDefaultScheduler(pod)) return `it is placed by ${pod.spec.schedulerName}, whose rules we do not know`;
  if (pod.spec.hasResourceClaims) return 'it has resource claims, and we do not know where their devices are';
  const unbound = pod.claims.find((claim) => !claim.ephemeral && !index.volumeOf(pod, claim));
  return unbound && `its claim ${unbound.name} is missing or is bound to no known volume`;
}
