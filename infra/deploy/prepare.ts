import { mkdir, rm, writeFile } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { InputError } from '../../functions/cluster/errors.ts';
import { bundleFunctions } from '../scripts/bundle.mjs';
import { enrolledBy } from './access-entries.ts';
import { type Inputs, PACKAGE_FOLDER, readInputs } from './inputs.ts';
import { nextSteps } from './next-steps.ts';
import { parseParameters } from './parameters.ts';
import { completeStack, type Service } from './stack.ts';
import { warningsOf } from './warnings.ts';

interface Run {
  readonly root: string;
  readonly stage: string;
  readonly region: string;
  /** Those of serverless.yml, by stage. */
  readonly params: Record<string, Record<string, unknown> | undefined>;
  /** Each `--param NAME=VALUE`. */
  readonly assignments: readonly string[];
}

/** IAM's limit for a role, and Lambda's for a function. */
const LONGEST_NAME = 64;

function refuseLongNames(stackName: string, region: string): void {
  const tooLong = [`${stackName}-${region}`, `${stackName}-deschedule`].find(({ length }) => length > LONGEST_NAME);
  if (tooLong)
    throw new InputError(`The name ${tooLong} has more than ${LONGEST_NAME} characters. Use a shorter --stage.`);
}

async function buildPackage(root: string, { files }: Inputs): Promise<void> {
  await rm(join(root, PACKAGE_FOLDER), { recursive: true, force: true });
  await bundleFunctions(join(root, PACKAGE_FOLDER));
  for (const [path, content] of files) {
    await mkdir(dirname(join(root, path)), { recursive: true });
    await writeFile(join(root, path), content);
  }
}

/** Checks everything that the deploy was given, then builds the functions and completes the stack. */
export async function prepare(service: Service, run: Run): Promise<{ warnings: string[]; nextSteps: string }> {
  const { root, stage, region, params, assignments } = run;
  const stackName = `${service.service}-${stage}`;
  refuseLongNames(stackName, region);
  const parameters = parseParameters({ ...params.default, ...params[stage] }, assignments);
  const inputs = await readInputs(parameters, root, region);
  const enrolled = enrolledBy(parameters, inputs.list, region);
  const deployed = { stackName, region, parameters, inputs, enrolled };
  completeStack(service, deployed);
  await buildPackage(root, inputs);
  return { warnings: warningsOf(deployed), nextSteps: nextSteps(deployed) };
}
