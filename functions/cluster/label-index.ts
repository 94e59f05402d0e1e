import { groupBy, memoize } from './collections.ts';
import { type Labels, matches, type Selector } from './selector.ts';

interface Labelled {
  readonly namespace: string;
  readonly labels: Labels;
}

/** Finds the objects that a selector matches. A label is indexed the first time that a selector asks for it. */
export class LabelIndex<Item extends Labelled> {
  private readonly byNamespace: Map<string, Item[]>;
  private readonly byLabel = memoize((namespace: string) =>
    memoize((key: string) => groupBy(this.byNamespace.get(namespace) ?? [], (item) => item.labels.get(key))),
  );

  constructor(items: Iterable<Item>) {
    this.byNamespace = groupBy(items, (item) => item.namespace);
  }

  get namespaces(): string[] {
    return [...this.byNamespace.keys()];
  }

  select(namespace: string, selector: Selector): Item[] {
    let fewest = this.byNamespace.get(namespace) ?? [];
    for (const { key, operator, values } of selector) {
      if (operator !== 'In') continue;
      const byValue = this.byLabel(namespace)(key);
      const items =
        values.length === 1
          ? (byValue.get(values[0] ?? '') ?? [])
          : [...new Set(values)].flatMap((value) => byValue.get(value) ?? []);
      if (items.length < fewest.length) fewest = items;
    }
    return fewest.filter((item) => matches(selector, item.labels));
  }
}
