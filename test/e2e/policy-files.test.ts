import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, it } from 'vitest';
import { parse, stringify } from 'yaml';
import { EXAMPLE_CLUSTER, EXAMPLE_POLICY } from '../support/example.ts';
import { cliReport, scratchFile } from '../support/index.ts';
import { REPOSITORY } from '../support/tools.ts';

const plan = (file: string) => cliReport(['plan', ...EXAMPLE_CLUSTER, '--policy-config-file', file]);

describe('policy files', () => {
  it('give the same plan in every form', async () => {
    const text = readFileSync(EXAMPLE_POLICY, 'utf8');
    const { apiVersion: _version, kind: _kind, ...settings } = parse(text);
    const forms = {
      'windows.json': Buffer.from(`\uFEFF${JSON.stringify(parse(text), null, 2).replaceAll('\n', '\r\n')}`, 'utf16le'),
      'quoted.yaml': text.replace(/(cpu|memory): (\d+)/g, '$1: "$2%"').replace(/Total: (\d+)/, 'Total: "$1"'),
      'manifests.yaml': `kind: ServiceAccount\n---\n${stringify({ kind: 'ConfigMap', data: { 'policy.yaml': text } })}`,
      'values.yaml': stringify({ kind: 'CronJob', deschedulerPolicy: settings }),
    };
    const { evictions, held, warnings } = await plan(EXAMPLE_POLICY);
    expect(evictions).not.toEqual([]);
    for (const [name, content] of Object.entries(forms)) {
      expect(await plan(scratchFile(name, content)), name).toMatchObject({ evictions, held, warnings });
    }
  });

  const folder = join(REPOSITORY, 'infra/policies');

  // The example cluster has no metrics.
  it.each(readdirSync(folder).filter((name) => name !== 'real-usage.yaml'))('%s runs', async (name) => {
    expect(await plan(join(folder, name))).toMatchObject({ status: 'completed', reason: null });
  });
});
