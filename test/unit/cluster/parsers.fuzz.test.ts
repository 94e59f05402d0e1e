import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { parseDuration } from '../../../functions/cluster/duration.ts';
import { InputError } from '../../../functions/cluster/errors.ts';
import { parseSelector } from '../../../functions/cluster/parse-selector.ts';
import { formatSelector, type Requirement } from '../../../functions/cluster/selector.ts';

const RUNS = { seed: 8, numRuns: 2000 };

const soupOf = (...pieces: string[]) =>
  fc.oneof(fc.string({ unit: 'binary' }), fc.string({ unit: fc.constantFrom(...pieces), maxLength: 12 }));

describe('selectors', () => {
  const word = fc.oneof(fc.stringMatching(/^[a-zA-Z0-9]([-_.a-z]{0,6}[a-z0-9])?$/), fc.constantFrom('in', 'notin'));
  const key = fc.tuple(fc.constantFrom('', 'example.com/'), word).map((parts) => parts.join(''));
  const requirement: fc.Arbitrary<Requirement> = fc.oneof(
    fc.record({
      key,
      operator: fc.constantFrom('In', 'NotIn'),
      values: fc.array(fc.oneof(word, fc.constant('')), { minLength: 1, maxLength: 3 }),
    }),
    fc.record({ key, operator: fc.constantFrom('Exists', 'DoesNotExist'), values: fc.constant([]) }),
    fc.record({ key, operator: fc.constantFrom('Gt', 'Lt'), values: fc.nat().map((bound) => [String(bound)]) }),
  );

  it('reads back any selector that it prints', () => {
    fc.assert(
      fc.property(fc.array(requirement, { maxLength: 4 }), (selector) => {
        expect(parseSelector(formatSelector(selector))).toEqual(selector);
      }),
      RUNS,
    );
  });

  it('gives a selector or an input error for any text', () => {
    const text = soupOf('a', 'b/c', '7', '=', '==', '!=', '!', ' in ', ' notin ', '(', ')', ',', '<', '>', ' ', '\n');
    fc.assert(
      fc.property(text, (input) => {
        let selector: ReturnType<typeof parseSelector>;
        try {
          selector = parseSelector(input);
        } catch (error) {
          expect(error).toBeInstanceOf(InputError);
          return;
        }
        expect(parseSelector(formatSelector(selector))).toEqual(selector);
      }),
      RUNS,
    );
  });

  it('copes with a megabyte', () => {
    expect(parseSelector(`${'a=b,'.repeat(250_000)}c`)).toHaveLength(250_001);
    expect(() => parseSelector('('.repeat(1e6))).toThrow(InputError);
    expect(() => parseSelector(`${'a-'.repeat(5e5)}/b`)).toThrow(InputError);
  });
});

describe('durations', () => {
  it('adds up its parts, in any order', () => {
    const unit = fc.constantFrom<[string, number]>(['h', 3_600_000], ['m', 60_000], ['s', 1000], ['ms', 1]);
    const parts = fc.array(fc.tuple(fc.nat(500), unit), { minLength: 1, maxLength: 4 });
    fc.assert(
      fc.property(parts, (all) => {
        const text = all.map(([amount, [name]]) => `${amount}${name}`).join('');
        expect(parseDuration(text)).toBe(all.reduce((total, [amount, [, ms]]) => total + amount * ms, 0));
      }),
      RUNS,
    );
  });

  it('gives a finite number or nothing for any text', () => {
    const text = soupOf('0', '1', '9'.repeat(400), '.', '-', '+', 'h', 'm', 's', 'ms', 'µs', 'ns', 'd', 'e', ' ');
    fc.assert(
      fc.property(text, (input) => {
        const ms = parseDuration(input);
        expect(ms === undefined || Number.isFinite(ms)).toBe(true);
      }),
      RUNS,
    );
  });

  it('copes with a megabyte', () => {
    expect(parseDuration('1s'.repeat(5e5))).toBe(5e8);
    expect(parseDuration('1'.repeat(1e6))).toBeUndefined();
  });
});
