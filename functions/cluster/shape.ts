import { getOrAdd } from './collections.ts';
import type { Pod, PodSpec } from './pod.ts';
import type { Labels } from './selector.ts';

/** Computes once for pods of one shape: the same labels, spec, namespace and controller. */
export function memoizeByShape<Value>(compute: (pod: Pod) => Value): (pod: Pod) => Value {
  const cache = new Map<Labels, Map<PodSpec, { pod: Pod; value: Value }>>();
  return (pod) => {
    const bySpec = getOrAdd(cache, pod.labels, () => new Map<PodSpec, { pod: Pod; value: Value }>());
    const known = bySpec.get(pod.spec);
    if (known?.pod.namespace === pod.namespace && known.pod.controller?.uid === pod.controller?.uid) return known.value;
    const value = compute(pod);
    bySpec.set(pod.spec, { pod, value });
    return value;
  };
}
