import { readFileSync } from 'node:fs';
import type { Report } from '../../functions/planner/report.ts';
import { CLI } from '../support/cli.ts';
import { flags, runCommand, type SpawnOptions, scratchFile } from '../support/processes.ts';
import { requireTool } from '../support/tools.ts';
import { POLICIES, type PolicyName } from './policies.ts';

/** Of a whole process. */
export interface Cost {
  wallS: number;
  cpuS: number;
  peakMb: number;
  /** It was ended at its time limit, so the figures are lower bounds. */
  unfinished: boolean;
}

const WRITE_PID = 'echo $$ > "$0"; exec "$@"';

export async function measure(
  command: string[],
  { limitS, env }: SpawnOptions & { limitS?: number } = {},
): Promise<Cost & { stdout: string }> {
  const [usageFile, pidFile] = [scratchFile('usage', ''), scratchFile('pid', '')];
  let unfinished = false;
  // Only the program is ended, so that `time` lives to report on it.
  const end = () => {
    unfinished = true;
    process.kill(Number.parseInt(readFileSync(pidFile, 'utf8'), 10), 'SIGKILL');
  };
  const timer = limitS === undefined ? undefined : setTimeout(end, limitS * 1000);
  const timed = ['--format=%U %S %M', `--output=${usageFile}`, 'sh', '-c', WRITE_PID, pidFile, ...command];
  const time = requireTool('time');
  const startedMs = performance.now();
  const { code, stdout, stderr } = await runCommand(time, timed, { env });
  const wallS = (performance.now() - startedMs) / 1000;
  clearTimeout(timer);
  if (code !== 0 && !unfinished) throw new Error(`${command.join(' ')} exited with ${code}:\n${stderr.slice(-3000)}`);
  const [userS = 0, systemS = 0, peakKb = 0] = readFileSync(usageFile, 'utf8').trim().split(/\s/).slice(-3).map(Number);
  return { wallS, cpuS: userS + systemS, peakMb: peakKb / 1024, unfinished, stdout };
}

export interface Peer {
  path: string;
  limitS: number;
}

const UNTHROTTLED = { 'client-connection-qps': 100_000, 'client-connection-burst': 100_000 };

const passFlags = (kubeconfig: string, policy: PolicyName) =>
  flags({ kubeconfig, 'policy-config-file': scratchFile('policy.json', POLICIES[policy]), ...UNTHROTTLED });

/** One pass of the built command line. One that did less than a whole pass would flatter us, so it is an error. */
export async function runOurs(command: 'run' | 'plan', kubeconfig: string, policy: PolicyName) {
  const args = [command, ...passFlags(kubeconfig, policy), '--output=json'];
  const { stdout, ...cost } = await measure([process.execPath, CLI, ...args]);
  const report: Report = JSON.parse(stdout);
  if (report.status !== 'completed') throw new Error(`The pass was ${report.status}: ${report.message}`);
  return { ...cost, report };
}

export async function runPeer({ path, limitS }: Peer, kubeconfig: string, policy: PolicyName): Promise<Cost> {
  const command = [path, ...passFlags(kubeconfig, policy), '--secure-port=0'];
  const { stdout: _stdout, ...cost } = await measure(command, { limitS });
  return cost;
}
