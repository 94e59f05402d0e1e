import { readFileSync } from 'node:fs';
import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { parse, stringify } from 'yaml';
import { InputError } from '../../../functions/cluster/errors.ts';
import type { Policy } from '../../../functions/policy/policy.ts';
import { inConfigMap, load } from './samples.ts';

const RUNS = { seed: 8, numRuns: 400 };

const EXAMPLES = ['typical', 'pack-blocked-nodes', 'clean-up', 'real-usage'].map((name) =>
  readFileSync(new URL(`../../../infra/policies/${name}.yaml`, import.meta.url), 'utf8'),
);
const OLD =
  'apiVersion: descheduler/v1alpha1\nstrategies: {PodLifeTime: {enabled: true, params: {podLifeTime: {a: 1}}}}\n';
const example = fc.constantFrom(...EXAMPLES, OLD);

/** Undefined where it is refused, as it must be, with an input error that names the file. */
function outcomeOf(content: string | Uint8Array): Policy | undefined {
  try {
    return load(content);
  } catch (error) {
    if (!(error instanceof InputError)) throw error;
    expect(error.message).toMatch(/^policy\.yaml /);
    return undefined;
  }
}

type Container = Record<string, unknown>;

function slotsOf(value: unknown): [Container, string][] {
  if (typeof value !== 'object' || value === null) return [];
  return Object.entries(value).flatMap(([key, child]) => [[value as Container, key], ...slotsOf(child)]);
}

const key = fc.constantFrom('name', 'args', 'enabled', 'nodeSelector', 'safeguards', 'matchLabels', 'room', 'toString');
const anyValue = fc.oneof(
  fc.jsonValue({ maxDepth: 2 }),
  fc.dictionary(key, fc.jsonValue({ maxDepth: 1 }), { maxKeys: 2 }),
);

/** An example with one value replaced. */
const mutant = fc.tuple(example, fc.nat(), anyValue).map(([text, position, value]): unknown => {
  const policy: unknown = parse(text);
  const slots = slotsOf(policy);
  const [container = {}, slot = ''] = slots[position % slots.length] ?? [];
  container[slot] = value;
  return policy;
});

describe('the policy loader', () => {
  it('gives a policy or an input error for any bytes', () => {
    fc.assert(
      fc.property(fc.uint8Array(), (bytes) => void outcomeOf(bytes)),
      RUNS,
    );
  });

  it('gives a policy or an input error for a damaged file', () => {
    const syntax = fc.constantFrom(
      ...'[]{}:,-?&*!|>"\'#%\t\n ',
      '<<: ',
      '&a ',
      '*a',
      '\n---\n',
      '!!set ',
      '%YAML 1.1\n',
    );
    const edit = fc.tuple(fc.nat(), fc.nat(10), fc.string({ unit: syntax, maxLength: 4 }));
    fc.assert(
      fc.property(example, fc.boolean(), fc.array(edit, { minLength: 1, maxLength: 3 }), (whole, wrapped, edits) => {
        let text = wrapped ? inConfigMap(whole) : whole;
        for (const [position, cut, inserted] of edits) {
          const at = position % text.length;
          text = text.slice(0, at) + inserted + text.slice(at + cut);
        }
        outcomeOf(text);
      }),
      RUNS,
    );
  });

  it('judges any value alike as YAML and as JSON', () => {
    const settingsOf = (policy: Policy | undefined) =>
      policy && {
        limits: policy.limits,
        profiles: policy.profiles.map((each) => ({ ...each, strategies: each.strategies.map(({ name }) => name) })),
      };
    fc.assert(
      fc.property(mutant, (policy) => {
        const json = JSON.stringify(policy);
        expect(settingsOf(outcomeOf(stringify(JSON.parse(json))))).toEqual(settingsOf(outcomeOf(json)));
      }),
      RUNS,
    );
  });
});
