import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { type Outcome, runCommand, scratchFolder } from './processes.ts';
import { REPOSITORY, requireTool } from './tools.ts';

export const readRepositoryFile = (path: string) => readFileSync(join(REPOSITORY, path), 'utf8');

/** `npm run SCRIPT -- ARGS --param NAME=VALUE …`. Returns what it printed, or throws that if it failed. */
export async function npmRun(script: string, params: Record<string, string> = {}, ...args: string[]) {
  const assignments = Object.entries(params).flatMap(([name, value]) => ['--param', `${name}=${value}`]);
  const env = { SLS_AWS_MONITORING_FREQUENCY: '100', NO_COLOR: '1' };
  const line = ['run', '--silent', script, '--', ...args, ...assignments];
  const { code, stdout, stderr } = await runCommand('npm', line, { cwd: REPOSITORY, env });
  if (code !== 0) throw new Error(`npm run ${script} exited with ${code}:\n${stdout}${stderr}`);
  return stdout;
}

/** The `aws lambda invoke` command lines in a text, each on one line. */
export const invokeLinesIn = (text: string): string[] =>
  text.replaceAll(/\\\n\s*/g, '').match(/(?<=^ *)aws lambda invoke .*/gm) ?? [];

let awsVersion: Promise<Outcome> | undefined;

/** Runs a line as a user would paste it, with the real AWS CLI, and returns the `report.json` that it wrote. */
export async function invokeAsTyped(line: string, env: Record<string, string> = {}) {
  const aws = requireTool('aws');
  awsVersion ??= runCommand(aws, ['--version']);
  // As the docs say, version 1 neither needs nor knows this option.
  const isVersion1 = (await awsVersion).stdout.startsWith('aws-cli/1.');
  const typed = isVersion1 ? line.replace('--cli-binary-format raw-in-base64-out', '') : line;
  const cwd = scratchFolder();
  const { code, stderr } = await runCommand('sh', ['-c', typed.replace(/^aws/, '"$0"'), aws], { cwd, env });
  if (code !== 0) throw new Error(`${typed} exited with ${code}:\n${stderr}`);
  return JSON.parse(readFileSync(join(cwd, 'report.json'), 'utf8'));
}
