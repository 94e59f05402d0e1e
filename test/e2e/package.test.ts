import { existsSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { expect, it } from 'vitest';
import { EXAMPLE_PASS } from '../support/example.ts';
import { REPOSITORY, runCli, runCommand, scratchFile } from '../support/index.ts';

async function succeed(cwd: string, command: string, ...args: string[]): Promise<string> {
  const { code, stdout, stderr } = await runCommand(command, args, { cwd });
  expect(code, stderr).toBe(0);
  return stdout;
}

it("runs a plan once installed from npm pack's tarball, outside the checkout", async () => {
  const project = dirname(scratchFile('package.json', { private: true }));
  const [{ filename }] = JSON.parse(await succeed(REPOSITORY, 'npm', 'pack', '--json', '--pack-destination', project));
  await succeed(project, 'npm', 'install', '--prefer-offline', '--no-audit', '--no-fund', `./${filename}`);

  const installed = join(project, 'node_modules/eks-descheduler');
  const args = EXAMPLE_PASS.map((word) => word.replace(REPOSITORY, installed));
  const printed = await succeed(project, join(project, 'node_modules/.bin/eks-descheduler'), 'plan', ...args);
  expect(printed).toContain('Would evict');
  expect(printed).toBe((await runCli(['plan', ...EXAMPLE_PASS])).stdout);
  expect(['infra/rbac.yml', 'test'].filter((path) => existsSync(join(installed, path)))).toEqual(['infra/rbac.yml']);
});
