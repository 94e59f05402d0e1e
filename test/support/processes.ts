import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { closeSync, mkdtempSync, openSync, readFileSync, writeFileSync } from 'node:fs';
import type { Socket } from 'node:net';
import { tmpdir } from 'node:os';
import { basename, join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';

let scratchRoot: string | undefined;

/** A new empty folder, removed once this process has ended, however it ends. */
export function scratchFolder(): string {
  if (!scratchRoot) {
    scratchRoot = mkdtempSync(join(tmpdir(), 'eks-descheduler-'));
    const sweeper = spawn('sh', ['-c', 'read _; sleep 1; rm -rf "$0"', scratchRoot], {
      detached: true,
      stdio: ['pipe', 'ignore', 'ignore'],
    });
    sweeper.unref();
    (sweeper.stdin as Socket).unref();
  }
  return mkdtempSync(join(scratchRoot, 'd'));
}

/** Writes text, bytes, or any other value as JSON, and returns the path. */
export function scratchFile(name: string, content: unknown): string {
  const path = join(scratchFolder(), name);
  writeFileSync(path, typeof content === 'string' || content instanceof Uint8Array ? content : JSON.stringify(content));
  return path;
}

/** Returns the first truthy result of `probe`. */
export async function waitFor<T>(what: string, probe: () => T | Promise<T>, timeoutMs = 120_000) {
  const deadlineMs = Date.now() + timeoutMs;
  for (;;) {
    const result = await probe();
    if (result) return result;
    if (Date.now() > deadlineMs) throw new Error(`Waited ${timeoutMs} ms in vain for ${what}.`);
    await sleep(50);
  }
}

// The pipe on standard input closes when this process ends, even by SIGKILL; the program's own group then goes too.
const TETHER = 'exec 3<&0; (read _ <&3; kill -KILL 0) >/dev/null 2>&1 & exec "$@" 3<&- </dev/null';

export interface SpawnOptions {
  /** Added to this process's environment; undefined removes a variable. */
  env?: Record<string, string | undefined>;
  cwd?: string;
}

function spawnTethered(command: string, args: string[], { env, cwd }: SpawnOptions, output: number | 'pipe') {
  const stdio = ['pipe', output, output] as const;
  return spawn('sh', ['-c', TETHER, 'sh', command, ...args], {
    detached: true,
    stdio: [...stdio],
    env: { ...process.env, ...env },
    cwd,
  });
}

export interface Server {
  log(): string;
  /** Polls `probe`, which may throw meanwhile, and fails with the log as soon as the program ends. */
  waitUntil(probe: () => unknown, timeoutMs?: number): Promise<void>;
  signal(name: NodeJS.Signals): void;
  stop(): Promise<void>;
}

/** Starts a long-running program that cannot outlive this process. */
export function startServer(command: string, args: string[], options: SpawnOptions = {}): Server {
  const logFile = join(scratchFolder(), 'log');
  const descriptor = openSync(logFile, 'w');
  const child = spawnTethered(command, args, options, descriptor);
  closeSync(descriptor);
  const exited = once(child, 'exit');
  const log = () => readFileSync(logFile, 'utf8');
  const answers = async (probe: () => unknown) => {
    if (child.exitCode !== null || child.signalCode !== null) throw new Error('It ended.');
    return (async () => probe())().catch(() => false);
  };
  return {
    log,
    async waitUntil(probe, timeoutMs) {
      await waitFor('it', () => answers(probe), timeoutMs).catch((cause) => {
        throw new Error(`${basename(command)} did not become ready:\n${log().slice(-3000)}`, { cause });
      });
    },
    signal: (name) => void child.kill(name),
    async stop() {
      child.kill('SIGKILL');
      await exited;
    },
  };
}

export interface Outcome {
  /** Null when a signal ended it. */
  code: number | null;
  stdout: string;
  stderr: string;
}

/** Starts a command without blocking the servers in this process. `output` grows as it runs. */
export function startCommand(command: string, args: string[], options: SpawnOptions = {}) {
  const child = spawnTethered(command, args, options, 'pipe');
  const output = { stdout: '', stderr: '' };
  for (const stream of ['stdout', 'stderr'] as const) {
    child[stream]?.setEncoding('utf8').on('data', (text) => {
      output[stream] += text;
    });
  }
  const done = once(child, 'close').then(([code]): Outcome => ({ code, ...output }));
  return { output, done, signal: (name: NodeJS.Signals) => void child.kill(name) };
}

export const runCommand = (command: string, args: string[], options: SpawnOptions = {}): Promise<Outcome> =>
  startCommand(command, args, options).done;

/** `{ a: 1 }` becomes `--a=1`. */
export const flags = (values: Record<string, string | number | boolean>) =>
  Object.entries(values).map(([name, value]) => `--${name}=${value}`);
