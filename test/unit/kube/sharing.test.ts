import fc from 'fast-check';
import { expect, it } from 'vitest';
import { Sharing } from '../../../functions/kube/to-model/sharing.ts';

/** Few pieces, with separators among them, so that a pool's key which is not exact would mix two values up. */
const text = fc.string({ unit: fc.constantFrom('1', '0', ':', '{', '-', 'init'), maxLength: 2 });
const map = fc.dictionary(text, text, { maxKeys: 2 }).map((record) => new Map(Object.entries(record)));
const MANY = { minLength: 300, maxLength: 300 };

it('never gives a set of labels for another', () => {
  const property = fc.property(fc.array(map, MANY), (sets) => {
    const sharing = new Sharing();
    expect(sets.map((labels) => sharing.labels(labels))).toEqual(sets);
  });
  fc.assert(property, { seed: 1, numRuns: 20 });
});

it('keeps one copy of the same labels in any order, sorted', () => {
  const sharing = new Sharing();
  const labels = (...keys: string[]) => sharing.labels(new Map(keys.map((key) => [key, 'x'])));
  const first = labels('b', 'a');
  labels('other');
  expect(labels('a', 'b')).toBe(first);
  expect([...first.keys()]).toEqual(['a', 'b']);
});

it("never gives a pod's sizing for another", () => {
  const quantities = fc.constantFrom(new Map(), new Map([['cpu', '1']]), new Map([['cpu', '10']]));
  const optional = fc.option(quantities, { nil: undefined });
  const container = fc.record({
    name: fc.constantFrom('', '0{', 'a'),
    role: fc.constantFrom('regular', 'init'),
    requests: optional,
    held: fc.array(quantities, { maxLength: 1 }),
  });
  const containers = fc.array(container, { maxLength: 2 });
  const sizing = fc.record({ containers, podLevel: optional, overhead: optional, resizeInfeasible: fc.boolean() });
  const property = fc.property(fc.array(sizing, MANY), (sizings) => {
    const sharing = new Sharing();
    expect(sizings.map((each) => sharing.sizings.share(each))).toEqual(sizings);
  });
  fc.assert(property, { seed: 1, numRuns: 10 });
});
