import { sum } from '../cluster/collections.ts';
import { messageOf } from '../cluster/errors.ts';
import { formatSelector } from '../cluster/selector.ts';
import { findingsOf, gravestFirst } from '../workloads/findings.ts';
import { type Candidate, candidateOf, landingOf } from './candidate.ts';
import { Evictions } from './evictions.ts';
import type { Guard, Hold } from './guards/guard.ts';
import { HeldPods } from './held.ts';
import { Landings } from './landings.ts';
import { nodeLoadsIn } from './node-loads.ts';
import { PassState } from './pass-state.ts';
import { ProfileRun } from './profile-run.ts';
import type { Plan, PlanInput, Reply, Step } from './protocol.ts';
import type { Stop } from './report.ts';
import { backOffFindings } from './review.ts';
import type { Outcome, Phase, Proposal, Strategy } from './strategy.ts';

type Steps<Result> = Generator<Step, Result, Reply>;

/** Sees the planner at work, and changes nothing. */
export interface Observer {
  starting(run: ProfileRun, strategy: Strategy): void;
  judging(candidate: Candidate, run: ProfileRun): void;
  failed(message: string): void;
}

const PHASES: readonly Phase[] = ['deschedule', 'balance'];
const PROPOSALS_PER_PAUSE = 200;
/** How often a strategy may choose again after refusals that came too late for it to see. */
const MOST_ROUNDS = 3;

export class Planner {
  readonly pass: PassState;
  readonly runs: readonly ProfileRun[];
  private readonly evictions: Evictions;
  private readonly landings: Landings;
  private readonly held: HeldPods;
  private readonly failures: string[] = [];
  private observer: Observer | undefined;
  private stop: Stop | undefined;
  private proposals = 0;
  private neededWholeCluster: boolean;

  constructor(input: PlanInput) {
    this.pass = new PassState(input);
    this.runs = input.profiles.map((profile) => new ProfileRun(profile, this.pass));
    this.evictions = new Evictions(this.pass);
    this.landings = new Landings(this.pass);
    this.held = new HeldPods(input.examplesPerCode);
    // The replacements of earlier moves may be anywhere.
    this.neededWholeCluster = Boolean(input.memory?.moves.length);
  }

  *steps(observer?: Observer): Steps<Plan> {
    this.observer = observer;
    const failure = this.runs[0]?.failure;
    if (failure && this.runs.every((run) => run.failure)) throw failure;
    for (const { profile, nodes } of this.runs) {
      if (nodes.length > 0) continue;
      const selector = formatSelector(profile.nodeSelector);
      this.pass.warnings.add(`The nodeSelector "${selector}" of profile "${profile.name}" matches no Ready node.`);
    }
    for (const phase of PHASES) {
      for (const run of this.runs) {
        for (const strategy of run.profile.strategies) if (strategy.phase === phase) yield* this.run(strategy, run);
      }
    }
    yield* this.ask({ kind: 'settle' });
    return this.plan();
  }

  private *run(strategy: Strategy, run: ProfileRun): Steps<void> {
    if (this.stop || run.nodes.length === 0) return;
    this.observer?.starting(run, strategy);
    if (run.failure) return this.fail(strategy, run, run.failure);
    // Without `benefit` the ledger may show a balancing move as undone, and another round would make it twice.
    const rounds = strategy.phase === 'balance' && !run.profile.safeguards.benefit ? 1 : MOST_ROUNDS;
    for (let round = 0; round < rounds && !this.stop; round++) {
      const answered = this.pass.answered.size;
      yield* this.round(strategy, run);
      yield* this.ask({ kind: 'settle' });
      if (this.pass.answered.size === answered) return;
    }
  }

  private *round(strategy: Strategy, run: ProfileRun): Steps<void> {
    const proposals = strategy.propose(run.viewFor(strategy));
    for (let outcome: Outcome = { evicted: false }; !this.stop; ) {
      let next: IteratorResult<Proposal, void>;
      try {
        next = proposals.next(outcome);
      } catch (error) {
        return this.fail(strategy, run, error);
      }
      if (next.done) return;
      outcome = yield* this.consider(next.value, strategy, run);
      if (++this.proposals % PROPOSALS_PER_PAUSE === 0) yield* this.ask({ kind: 'pause' });
    }
  }

  private *consider(proposal: Proposal, strategy: Strategy, run: ProfileRun): Steps<Outcome> {
    const { pod } = proposal;
    if (this.pass.departed.has(pod)) return { evicted: false };
    const candidate = candidateOf(proposal, strategy, this.pass);
    const objection = this.firstObjection(candidate, run.guards);

    // An eviction in flight may yet be refused: that would free a limit, or take back the room that it seemed to free.
    const uncertain = objection
      ? objection.guard.stage === 'limit' && this.evictions.anyInFlight
      : landingOf(candidate) !== candidate.home && this.evictions.awaitsDepartureFrom(landingOf(candidate));
    const follows = !objection && this.landings.mustPrecede(candidate);
    if (uncertain || follows) {
      yield* this.ask({ kind: 'settle' });
      if (follows) yield* this.follow();
      return this.stop ? { evicted: false } : yield* this.consider(proposal, strategy, run);
    }

    this.observer?.judging(candidate, run);
    if (objection) {
      this.held.add(pod, objection.hold, { profile: run.profile.name, strategy: strategy.name });
      return { evicted: false, unplaced: objection.guard.stage === 'placement' };
    }
    this.landings.expect(candidate);
    const eviction = this.evictions.book(candidate, run.profile);
    const { unsent } = yield* this.ask({ kind: 'evict', eviction });
    if (unsent) this.evictions.cancel(eviction);
    return this.pass.departed.has(pod)
      ? { evicted: true, destination: this.pass.ledger.locate(pod) }
      : { evicted: false };
  }

  private *follow(): Steps<void> {
    const { landed = [] } = yield* this.ask({ kind: 'follow', awaited: this.landings.takeAwaited() });
    for (const [awaited, nodeNames] of landed) this.landings.correct(awaited, nodeNames);
  }

  private firstObjection(candidate: Candidate, guards: readonly Guard[]): { guard: Guard; hold: Hold } | undefined {
    for (const guard of guards) {
      if (!guard.local) this.neededWholeCluster = true;
      const hold = guard.judge(candidate);
      if (hold) return { guard, hold };
    }
    return undefined;
  }

  private *ask(step: Step): Steps<Reply> {
    const reply = yield step;
    this.stop ??= reply.stop;
    for (const settlement of reply.settled) {
      const { pod, entry } = settlement.eviction;
      this.evictions.settle(settlement);
      this.held.release(pod);
      if (settlement.refusal)
        this.held.add(pod, settlement.refusal, { profile: entry.profile, strategy: entry.strategy });
    }
    return reply;
  }

  private fail(strategy: Strategy, { profile }: ProfileRun, error: unknown): void {
    this.failures.push(`${strategy.name} in profile "${profile.name}" could not run: ${messageOf(error)}`);
    this.observer?.failed(messageOf(error));
  }

  private plan(): Plan {
    const { graph, memory, input, ledger, warnings } = this.pass;
    const made = [...this.evictions.made];
    const failed: Stop | undefined =
      this.failures.length > 0 ? { reason: 'StrategyFailed', message: this.failures.join(' ') } : undefined;
    return {
      stop: this.stop ?? failed,
      profiles: this.runs.map(({ profile, nodes }) => ({
        name: profile.name,
        nodes: nodes.length,
        evicted: sum(made, ([, booking]) => Number(booking.profile === profile)),
      })),
      evictions: made.map(([{ entry }]) => entry),
      held: this.held.groups(),
      findings: [...findingsOf(graph), ...backOffFindings(memory, input.nowMs)].sort(gravestFirst),
      // A stop takes the report's one reason, and the failures must not be lost behind it.
      warnings: [...warnings, ...(this.stop ? this.failures : [])],
      memory: { backOffs: memory.backOffs, moves: [...made.flatMap(([, { move }]) => move ?? []), ...memory.moves] },
      thresholds: this.runs.flatMap((run) => [...run.thresholds.values()]),
      neededWholeCluster: this.neededWholeCluster,
      nodeLoads: () => nodeLoadsIn(ledger),
    };
  }
}

export const planPass = (input: PlanInput): Steps<Plan> => new Planner(input).steps();

/** Drives a pass in which every eviction succeeds at once. */
export function driveDry(steps: Steps<Plan>): Plan {
  let next = steps.next();
  while (!next.done)
    next = steps.next({ settled: next.value.kind === 'evict' ? [{ eviction: next.value.eviction }] : [] });
  return next.value;
}

export const planDry = (input: PlanInput): Plan => driveDry(planPass(input));
