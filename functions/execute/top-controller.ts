import type { OwnerRef } from '../cluster/pod.ts';
import type { Mirror } from './mirror.ts';

/** The workload that a controller belongs to, which may be of a kind that we know only by reference. */
export function topControllerOf(controller: OwnerRef, namespace: string, mirror: Mirror): OwnerRef {
  // The API server does not forbid a cycle of owners.
  const seen = new Set<string>();
  for (let top = controller; ; ) {
    seen.add(top.uid);
    const above = mirror.controller({ namespace, ...top })?.controller;
    if (!above || seen.has(above.uid)) return top;
    top = above;
  }
}
