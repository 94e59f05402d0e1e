import { setTimeout as sleep } from 'node:timers/promises';
import pLimit from 'p-limit';
import type { Cluster } from '../cluster/cluster.ts';
import { messageOf } from '../cluster/errors.ts';
import { wasRefused } from '../kube/errors.ts';
import { TimeLimit } from '../kube/http/time-limit.ts';
import type { ApiObject, Kind } from '../kube/kinds.ts';
import { list } from '../kube/list.ts';
import type { Sharing } from '../kube/to-model/sharing.ts';
import { watch } from '../kube/watch.ts';
import type { WatchEvent } from '../kube/watch-event.ts';
import type { Session } from '../load/session.ts';

/** Some objects of a kind: with neither key, all. */
export interface Scope {
  readonly namespace?: string;
  readonly nodeName?: string;
}

export interface Store<Item> {
  /** The object as the event leaves it, where that can be told from the object before. */
  revised?(event: WatchEvent, sharing: Sharing): Item | undefined;
  put(item: Item): void;
  remove(item: Item): void;
  /** These are all that there are in the scope. */
  replace(items: readonly Item[], scope: Scope): void;
}

/** A watch that has gone silent looks like a quiet cluster. Only its end shows that it was alive, so each is short. */
const WATCH_SECONDS = 2;
const TRUSTED_FOR_MS = 2800;
const GIVEN_UP_AFTER_MS = 4000;
const PAUSE_AFTER_FAILURE_MS = 100;
const MOST_RESUMES = 2;
const MOST_RELISTS = 3;
const REREAD_AFTER_MS = 1000;

/** Keeps one kind current: by a watch from its list's version, or failing that by reading again what is asked for. */
export class Feed<Part extends keyof Cluster> {
  private version: string | undefined;
  /** By `performance.now`: nothing that happened before this is missing. */
  private completeAtMs: number;
  /** Resolves when the watch has next made progress or been given up. Undefined once it has been. */
  private progress: Promise<void> | undefined;
  private request: TimeLimit | undefined;
  private closed = false;
  private readonly rereadAtMs = new Map<string, number>();
  /** One at a time, so that an older answer never overwrites a newer one. */
  private readonly inTurn = pLimit(1);

  constructor(
    private readonly session: Session,
    private readonly kind: Kind<Part>,
    private readonly store: Store<Cluster[Part][number]>,
    private readonly onGivingUp: (error: unknown) => void,
  ) {
    const listed = session.listed.get(kind);
    this.version = listed?.version;
    this.completeAtMs = listed?.atMs ?? Number.NEGATIVE_INFINITY;
    void this.keepWatching();
  }

  /** True spares the caller a wait for `catchUp`. */
  get isWatchedAndCurrent(): boolean {
    return this.progress !== undefined && performance.now() - this.completeAtMs < TRUSTED_FOR_MS;
  }

  async catchUp(scope: Scope, maxAgeMs = REREAD_AFTER_MS): Promise<void> {
    const { work } = this.session.deadline;
    // A silent watch takes longer to give up than a pass has to wind down, and nothing is judged after the stop.
    while (this.progress && !this.isWatchedAndCurrent && !work.reached) await work.race(this.progress).catch(() => {});
    if (this.progress || work.reached) return;
    const key = `${scope.namespace} ${scope.nodeName}`;
    await this.inTurn(async () => {
      if (performance.now() - (this.rereadAtMs.get(key) ?? Number.NEGATIVE_INFINITY) < maxAgeMs) return;
      await this.read(scope);
      this.rereadAtMs.set(key, performance.now());
    });
  }

  close(): void {
    this.closed = true;
    this.request?.endNow();
  }

  private readonly toModel = (object: ApiObject) => this.kind.toModel(object, this.session.sharing);

  private async read(scope: Scope): Promise<string | undefined> {
    const { client, deadline } = this.session;
    const { namespace, nodeName } = scope;
    const selectors = nodeName === undefined ? undefined : { fieldSelector: `spec.nodeName=${nodeName}` };
    const options = { namespace, selectors, latest: true, limit: deadline.work, keep: this.toModel };
    const { items, version } = await list(client, this.kind, options);
    this.store.replace(items, scope);
    return version;
  }

  private async keepWatching(): Promise<void> {
    let failures = 0;
    let relists = 0;
    const round = async (): Promise<void> => {
      if (this.version !== undefined) {
        if (await this.watchOnce(this.version)) failures = relists = 0;
        else if (++failures > MOST_RESUMES) this.version = undefined;
        else await sleep(PAUSE_AFTER_FAILURE_MS);
        return;
      }
      if (++relists > MOST_RELISTS) throw new Error(`The watch on ${this.kind.resource} keeps breaking.`);
      const askedAtMs = performance.now();
      this.version = await this.read({});
      this.completeAtMs = askedAtMs;
      failures = 0;
    };
    for (let going = true; going && !this.closed; ) {
      this.progress = round().catch((error) => {
        going = false;
        if (!this.closed && !this.session.deadline.stop) this.onGivingUp(error);
      });
      await this.progress;
    }
    this.progress = undefined;
  }

  /** Says whether it lasted its time. Only a refusal of the right to watch is thrown. */
  private async watchOnce(version: string): Promise<boolean> {
    const startMs = performance.now();
    // The first has to catch up with the list, and moves may be waiting for that.
    const seconds = this.request ? WATCH_SECONDS : 1;
    const limit = new TimeLimit(Date.now() + GIVEN_UP_AFTER_MS);
    this.request = limit;
    try {
      const ending = await watch(this.session.client, this.kind, {
        version,
        seconds,
        limit,
        onEvent: (event) => {
          const item = this.store.revised?.(event, this.session.sharing) ?? this.toModel(event.decode(this.kind.shape));
          this.store[event.deleted ? 'remove' : 'put'](item);
          this.version = event.version ?? this.version;
        },
      });
      if (ending === 'expired') this.version = undefined;
      const lasted = ending === 'ended' && performance.now() - startMs >= seconds * 900;
      if (lasted) this.completeAtMs = startMs + seconds * 1000;
      return lasted;
    } catch (error) {
      if (wasRefused(error, 403, 405)) throw error;
      return false;
    } finally {
      limit.endNow();
    }
  }
}

export const withoutWatch = (error: unknown): string =>
  `The pass could not watch the cluster, so it read again what each move depends on, which is slower. ${messageOf(error)}`;
