import { InputError } from './errors.ts';
import type { Operator, Requirement, Selector } from './selector.ts';

const NAME = /^[A-Za-z0-9]([-\w.]{0,61}[A-Za-z0-9])?$/;
const DNS_LABEL = /^[a-z0-9]([-a-z0-9]*[a-z0-9])?$/;
const LONGEST_PREFIX = 253;
const NAME_RULE = 'at most 63 letters, digits, "-", "_" and ".", with a letter or digit at each end';

/** Why Kubernetes would refuse this label key, if it would. */
export function labelKeyFault(key: string): string | undefined {
  const slash = key.indexOf('/');
  const prefix = key.slice(0, slash);
  const prefixIsValid =
    slash < 0 || (prefix.length <= LONGEST_PREFIX && prefix.split('.').every((label) => DNS_LABEL.test(label)));
  if (prefixIsValid && NAME.test(key.slice(slash + 1))) return undefined;
  return `${JSON.stringify(key)} is not a label key (an optional lower-case domain and "/", then ${NAME_RULE})`;
}

/** Why Kubernetes would refuse this label value, if it would. */
export function labelValueFault(value: string): string | undefined {
  return value === '' || NAME.test(value) ? undefined : `${JSON.stringify(value)} is not a label value (${NAME_RULE})`;
}

const TOKEN = /[=!]=|[=!<>(),]|[^=!<>(), \t\r\n]+/g;
const SYMBOL = /^[=!<>(),]/;

const OPERATORS = new Map<string | undefined, Operator>([
  ['=', 'In'],
  ['==', 'In'],
  ['in', 'In'],
  ['!=', 'NotIn'],
  ['notin', 'NotIn'],
  ['>', 'Gt'],
  ['<', 'Lt'],
]);

class SelectorParser {
  private readonly text: string;
  /** Reversed, so that the next one is last. */
  private readonly tokens: string[];

  constructor(text: string) {
    this.text = text;
    this.tokens = [...(text.match(TOKEN) ?? [])].reverse();
  }

  selector(): Selector {
    if (this.next === undefined) return [];
    const requirements = this.separatedByCommas(() => this.requirement());
    if (this.next !== undefined) throw this.expected('a comma');
    return requirements;
  }

  private requirement(): Requirement {
    const negated = this.skip('!');
    const key = this.word(labelKeyFault);
    if (key === '') throw this.expected('a label key');
    if (negated) return { key, operator: 'DoesNotExist', values: [] };
    if (this.next === undefined || this.next === ',') return { key, operator: 'Exists', values: [] };

    const operator = OPERATORS.get(this.next);
    if (!operator) throw this.expected(`=, !=, in, notin, > or < after ${key}`);
    if (this.skip('in') || this.skip('notin')) return { key, operator, values: this.valueSet() };
    this.tokens.pop();
    const value = this.word(labelValueFault);
    if ((operator === 'Gt' || operator === 'Lt') && !/^\d+$/.test(value)) {
      throw this.error(`${key} can only be compared with a whole number`);
    }
    return { key, operator, values: [value] };
  }

  private valueSet(): string[] {
    if (!this.skip('(')) throw this.expected('"("');
    const values = this.separatedByCommas(() => this.word(labelValueFault));
    if (!this.skip(')')) throw this.expected('a comma or ")"');
    return values;
  }

  private separatedByCommas<Item>(read: () => Item): Item[] {
    const items = [read()];
    while (this.skip(',')) items.push(read());
    return items;
  }

  /** Empty where there is none, which is how an empty value is written. */
  private word(faultOf: (word: string) => string | undefined): string {
    const word = this.next;
    if (word === undefined || SYMBOL.test(word)) return '';
    const fault = faultOf(word);
    if (fault) throw this.error(fault);
    this.tokens.pop();
    return word;
  }

  private get next(): string | undefined {
    return this.tokens.at(-1);
  }

  private skip(token: string): boolean {
    if (this.next !== token) return false;
    this.tokens.pop();
    return true;
  }

  private expected(what: string): InputError {
    return this.error(`expected ${what}, found ${this.next === undefined ? 'the end' : JSON.stringify(this.next)}`);
  }

  private error(cause: string): InputError {
    const mend = 'Write it as for kubectl -l, such as "pool=batch,zone in (a,b),!spot"';
    return new InputError(`${JSON.stringify(this.text)} is not a selector: ${cause}. ${mend}`);
  }
}

/** Reads a selector as `kubectl -l` takes it. An empty one matches everything. */
export function parseSelector(text: string): Selector {
  return new SelectorParser(text).selector();
}
