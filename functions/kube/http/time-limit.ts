import { setMaxListeners } from 'node:events';

/** When some work must end: at a time, or earlier if it is cut short. */
export class TimeLimit {
  private readonly controller = new AbortController();
  private atMs = Number.POSITIVE_INFINITY;
  private timer: NodeJS.Timeout | undefined;

  constructor(atMs?: number) {
    setMaxListeners(0, this.signal);
    if (atMs !== undefined) this.endBy(atMs);
  }

  get signal(): AbortSignal {
    return this.controller.signal;
  }

  /** True as soon as the time has come, even if busy code has kept the timer from firing. */
  get reached(): boolean {
    return this.signal.aborted || !this.allows(0);
  }

  allows(durationMs: number): boolean {
    return Date.now() + durationMs < this.atMs;
  }

  endBy(atMs: number): void {
    if (atMs >= this.atMs || this.signal.aborted) return;
    this.atMs = atMs;
    clearTimeout(this.timer);
    this.timer = setTimeout(() => this.controller.abort(TIME_IS_UP), Math.max(0, atMs - Date.now())).unref();
  }

  endNow(): void {
    clearTimeout(this.timer);
    this.controller.abort();
  }

  /** It ended because its time came, not because somebody ended it. */
  get expired(): boolean {
    return this.signal.aborted ? this.signal.reason === TIME_IS_UP : this.reached;
  }

  /** Settles as `work` does, or rejects when the limit is reached. */
  race<T>(work: Promise<T>): Promise<T> {
    return new Promise((resolve, reject) => {
      const giveUp = () => reject(this.signal.reason);
      if (this.signal.aborted) giveUp();
      this.signal.addEventListener('abort', giveUp);
      work.then(resolve, reject).finally(() => this.signal.removeEventListener('abort', giveUp));
    });
  }

  /** Returns early, without an error, when the limit is reached. */
  async sleep(durationMs: number): Promise<void> {
    let timer: NodeJS.Timeout | undefined;
    const slept = new Promise((resolve) => {
      timer = setTimeout(resolve, durationMs);
    });
    await this.race(slept).catch(() => clearTimeout(timer));
  }
}

const TIME_IS_UP = new Error('the time is up');
