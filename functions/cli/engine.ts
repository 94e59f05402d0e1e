import { setFlagsFromString } from 'node:v8';

/**
 * A pass lasts seconds, and the V8 of Node 20 would spend a third of that CPU time on optimising code that is barely
 * warm. This has it wait three times as long. Later versions have a cheaper compiler for such code, and no such flag.
 */
export function tuneForShortRuns(): void {
  if (process.versions.v8.startsWith('11.')) setFlagsFromString('--interrupt-budget=400000');
}
