import { InputError } from '../../cluster/errors.ts';
import { loadPlanInput } from '../../pass/inspect.ts';
import { explainPod } from '../../planner/explain.ts';
import { EXIT, type Invocation, print } from '../invocation.ts';
import { findPod } from '../look-up.ts';
import { readPolicy } from '../policy-file.ts';
import { mustOpen, opener } from '../source.ts';
import { explanationText } from '../text/explanation.ts';
import { evictsInBackground } from '../upstream-flags.ts';

export async function explain(invocation: Invocation): Promise<number> {
  const { flags, operand, log } = invocation;
  if (!operand) throw new InputError('Name the pod as NAMESPACE/POD.');
  const policy = await readPolicy(flags);
  log.progress('reading the cluster');
  const { input, skipped, warnings } = await loadPlanInput({
    source: await mustOpen(await opener(flags)),
    policy,
    dryRun: true,
    log,
    nowMs: flags.now,
    evictionsInBackground: evictsInBackground(flags),
    onProgress: log.progress,
  });
  for (const warning of warnings) log.warn(warning);
  const explained = explainPod(input, findPod(input.cluster, operand));
  // The planner cannot know of a pause, which is kept on the Lease.
  const explanation = skipped ? { ...explained, skipped, eviction: null } : explained;
  await print(invocation, { title: operand, data: explanation, text: (style) => explanationText(explanation, style) });
  return EXIT.ok;
}
