import type { Budget } from '../cluster/cluster.ts';
import { messageOf } from '../cluster/errors.ts';
import { podId } from '../cluster/pod.ts';
import { plural } from '../cluster/words.ts';
import { type KubeError, wasInterrupted, wasRefused } from '../kube/errors.ts';
import { evict, type Outcome, recordEvent } from '../kube/evict.ts';
import type { Eviction, Settlement } from '../planner/protocol.ts';
import type { Stop } from '../planner/report.ts';
import { type Driver, logEviction } from './drive.ts';
import { followerIn } from './follow.ts';
import type { PassOptions } from './options.ts';
import type { PackingTaints } from './packing-taints.ts';
import type { Session } from './session.ts';

const MAX_IN_FLIGHT = 8;
const MAX_FAILURES_IN_A_ROW = 5;
const DENIALS: readonly KubeError['name'][] = ['Unauthorized', 'CredentialsUnavailable', 'CertificateUntrusted'];

/** Evicts several pods at a time through the Eviction API, and leaves an Event for each. */
export class LiveDriver implements Driver {
  /** What ended the pass as a failure. The caller throws it once the moves so far are remembered. */
  fatal: { readonly error: unknown } | undefined;
  readonly follow: Required<Driver>['follow'];
  private readonly settled: Settlement[] = [];
  /** Evictions without an answer yet, each with its pod's budget. */
  private readonly unanswered = new Map<Promise<unknown>, Budget | undefined>();
  /** The same, until their Events are written too. */
  private readonly unfinished = new Set<Promise<void>>();
  private evicted = 0;
  private failuresInARow = 0;
  private eventsLost: { count: number; why: string; forGood: boolean } | undefined;

  constructor(
    private readonly session: Session,
    private readonly options: PassOptions,
    private readonly guards: { taints: PackingTaints; confirmLease(): Promise<void> },
  ) {
    this.follow = followerIn(session);
  }

  async start(eviction: Eviction): Promise<boolean> {
    const { client, schedule } = this.session;
    const { budget } = eviction;
    // Two evictions under one budget collide when they update it, and the server makes the loser wait half a second.
    for (const [answered, its] of this.unanswered) if (budget && its === budget) await answered;
    while (this.unfinished.size >= MAX_IN_FLIGHT) await Promise.race(this.unfinished);
    await client.rate.turn(schedule.work);
    await this.guards.confirmLease();
    const untainted = await this.guards.taints.prepareFor(eviction);
    if (schedule.stop) return false;
    if (untainted) this.settled.push({ eviction, refusal: { code: 'EvictionRefused', detail: untainted } });
    else this.launch(eviction);
    return true;
  }

  async settle(): Promise<void> {
    await Promise.all(this.unanswered.keys());
  }

  collect(): Settlement[] {
    return this.settled.splice(0);
  }

  /** Waits for the last Events. */
  async finish(): Promise<void> {
    await Promise.all(this.unfinished);
    const lost = this.eventsLost;
    if (lost) this.session.warnings.add(`No Event was left for ${plural(lost.count, 'pod')}. ${lost.why}`);
  }

  private launch(eviction: Eviction): void {
    const answered = this.send(eviction).finally(() => this.unanswered.delete(answered));
    const finished: Promise<void> = answered
      .then((settlement) => this.leaveEvent(settlement))
      .finally(() => this.unfinished.delete(finished));
    this.unanswered.set(answered, eviction.budget);
    this.unfinished.add(finished);
  }

  private async send(eviction: Eviction): Promise<Settlement> {
    const { client, schedule, onProgress } = this.session;
    const { log, policy } = this.options;
    const how = { gracePeriodSeconds: policy.gracePeriodSeconds, limit: schedule.inFlight, sendBy: schedule.work };
    const { refusal, failure } = await evict(client, eviction, how).catch((error): Outcome => {
      // Only the credentials can fail in this way, so nothing was sent.
      this.abandon(error);
      return { refusal: { code: 'EvictionRefused', detail: messageOf(error) } };
    });
    if (refusal) {
      const level = refusal.code === 'OutcomeUnknown' ? 'warn' : 'debug';
      log[level](`${podId(eviction.pod)}: ${refusal.code}`, { detail: refusal.detail });
    } else {
      logEviction(log, 'evicted', eviction);
      onProgress?.(`evicted ${plural(++this.evicted, 'pod')}`);
    }
    this.failuresInARow = failure ? this.failuresInARow + 1 : 0;
    if (failure) this.judge(failure);
    const settlement = { eviction, refusal };
    this.settled.push(settlement);
    return settlement;
  }

  private judge(failure: KubeError): void {
    if (DENIALS.includes(failure.name) || (failure.name === 'Forbidden' && failure.refusal?.isStatus)) {
      this.abandon(failure);
    } else if (this.failuresInARow >= MAX_FAILURES_IN_A_ROW) {
      const message = `The pass stopped after ${this.failuresInARow} evictions in a row failed. ${failure.message}`;
      this.session.schedule.halt({ reason: 'ApiUnavailable', message });
    }
  }

  private abandon(error: unknown): void {
    this.fatal ??= { error };
    const stop: Stop = { reason: 'ApiUnavailable', message: messageOf(error) };
    this.session.schedule.halt(stop);
  }

  private async leaveEvent(settlement: Settlement): Promise<void> {
    const { client, schedule } = this.session;
    const code = settlement.refusal?.code;
    const failed = code !== 'EvictionInProgress' && code !== 'OutcomeUnknown' && code !== 'PodGone';
    if (code && !(failed && this.options.policy.notifyEvictionFailures)) return;
    if (this.eventsLost?.forGood) return void this.eventsLost.count++;
    await recordEvent(client, settlement, schedule.inFlight).catch((error) => {
      const count = (this.eventsLost?.count ?? 0) + 1;
      // Events must not hold up evictions: one that is forbidden or hangs is the last.
      const hopeless = wasRefused(error, 403) ? error.problem.includes('cannot create') : error.timedOut;
      this.eventsLost = { count, why: messageOf(error), forGood: hopeless || wasInterrupted(error) };
    });
  }
}
