import { parseDuration } from '../../cluster/duration.ts';
import { isFinished, type Pod } from '../../cluster/pod.ts';
import { NODE_ANNOTATIONS, POD_ANNOTATIONS } from '../../cluster/well-known.ts';
import type { Safeguards } from '../settings.ts';
import { ALLOW, type Guard, hold } from './guard.ts';
import { asksForEviction } from './protections.ts';

const { doNotDisrupt, safeToEvict } = POD_ANNOTATIONS;

/** The value is "true", or for how long after its start the pod is to be left alone. */
function forbidsDisruption({ annotations, startedMs }: Pod, nowMs: number): boolean {
  const value = annotations.get(doNotDisrupt);
  if (value === undefined) return false;
  const forMs = parseDuration(value);
  return forMs === undefined ? value === 'true' : nowMs - (startedMs ?? nowMs) < forMs;
}

export const optOuts = ({ karpenter, clusterAutoscaler }: Required<Safeguards>['optOuts'], nowMs: number): Guard => ({
  stage: 'safeguard',
  name: 'optOuts',
  local: true,
  judge({ pod, home }) {
    // The autoscalers, too, see nothing to disrupt in a pod that has finished.
    if (isFinished(pod) || asksForEviction(pod)) return ALLOW;
    if (karpenter && forbidsDisruption(pod, nowMs)) return hold('OptedOut', `it is annotated ${doNotDisrupt}`);
    if (karpenter && home.node.annotations.get(NODE_ANNOTATIONS.doNotDisrupt) === 'true') {
      return hold('OptedOut', `its node is annotated ${NODE_ANNOTATIONS.doNotDisrupt}`);
    }
    return clusterAutoscaler && pod.annotations.get(safeToEvict) === 'false'
      ? hold('OptedOut', `it is annotated ${safeToEvict}: "false"`)
      : ALLOW;
  },
});
