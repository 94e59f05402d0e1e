import { join } from 'node:path';
import { type SpawnOptions, startCommand } from './processes.ts';
import { REPOSITORY } from './tools.ts';

export const CLI = join(REPOSITORY, 'dist', 'cli', 'main.mjs');

/** Starts the built command line. */
export const startCli = (args: string[], options?: SpawnOptions) =>
  startCommand(process.execPath, [CLI, ...args], options);

export const runCli = (args: string[], options?: SpawnOptions) => startCli(args, options).done;

/** Runs it with `--output json`, insists on exit code 0, and returns what it printed. */
export async function cliReport(args: string[], options?: SpawnOptions) {
  const { code, stdout, stderr } = await runCli([...args, '--output', 'json'], options);
  if (code !== 0) throw new Error(`eks-descheduler ${args.join(' ')} exited with ${code}:\n${stderr}`);
  return JSON.parse(stdout);
}
