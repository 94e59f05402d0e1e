import type { Candidate } from '../candidate.ts';
import type { HoldCode } from '../codes.ts';
import type { Check } from '../explanation.ts';

export interface Hold {
  readonly code: HoldCode;
  readonly detail: string;
  /** A fuller detail that costs a look at every node. Ask for it at once, or not at all. */
  readonly inFull?: () => string;
}

export const ALLOW = undefined;

export type Verdict = Hold | typeof ALLOW;

export interface Guard<Subject = Candidate> {
  readonly stage: Check['stage'];
  readonly name: string;
  /** It reads no pod but this one, so it is right when only some nodes' pods are loaded. */
  readonly local?: true;
  judge(subject: Subject): Verdict;
}

export const hold = (code: HoldCode, detail: string): Hold => ({ code, detail });

export const detailOf = ({ detail, inFull }: Hold): string => inFull?.() ?? detail;
