import { plural } from '../../cluster/words.ts';
import { isServing } from '../../workloads/health.ts';
import type { PassState } from '../pass-state.ts';
import type { Safeguards } from '../settings.ts';
import { ALLOW, type Guard, hold } from './guard.ts';

export const pacing = ({ maxUnavailablePercent }: Required<Safeguards>['pacing'], pass: PassState): Guard => ({
  stage: 'safeguard',
  name: 'pacing',
  judge({ pod, workload }) {
    if (!workload || !isServing(pod) || pass.graph.budgetsOf(pod).length > 0) return ALLOW;
    const { size, ready } = pass.availabilityOf(workload);
    const unavailable = Math.max(0, size - ready) + (pass.tally.takenDown.get(workload) ?? 0);
    const allowed = Math.max(1, Math.floor((size * maxUnavailablePercent) / 100));
    return unavailable < allowed
      ? ALLOW
      : hold(
          'Pacing',
          `${workload.label} has ${unavailable} of ${plural(size, 'pod')} unavailable, and may have ${allowed}`,
        );
  },
});
