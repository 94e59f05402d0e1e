export type Key = string | number;

const LONGEST_QUOTE = 60;

/** A user's text inside a message: short, on one line, and with look-alike spaces made visible. */
export function quote(text: string): string {
  return JSON.stringify(text.length > LONGEST_QUOTE ? `${text.slice(0, LONGEST_QUOTE)}…` : text).replace(
    /[^\S ]|\p{Cf}/gu,
    (character) => `\\u${character.codePointAt(0)?.toString(16).padStart(4, '0')}`,
  );
}

export const isMapping = (value: unknown): value is Record<string, unknown> =>
  typeof value === 'object' && value !== null && !Array.isArray(value);

function formatStep(key: Key): string {
  if (typeof key === 'number') return `[${key}]`;
  return /^[\w-]{1,60}$/.test(key) ? `.${key}` : `[${quote(key)}]`;
}

/** A value in a file, which knows where it was written. A key that is absent has its parent's line. */
export class Source {
  /** Plain data, with aliases and merges expanded. */
  value: unknown;
  readonly children = new Map<Key, Source>();
  /** A scalar as it was typed: `1.10`, where the value is 1.1. */
  written: string | undefined;
  /** Where a `|` block's text starts. Its lines are the file's own. */
  blockLine: number | undefined;

  constructor(
    readonly path: readonly Key[],
    readonly line: number,
  ) {}

  at(...path: readonly Key[]): Source {
    return path.reduce<Source>(
      (parent, key) => parent.children.get(key) ?? new Source([...parent.path, key], parent.line),
      this,
    );
  }

  /** Such as `profiles[0].name`. */
  get name(): string {
    return this.path.map(formatStep).join('').replace(/^\./, '') || 'the document';
  }

  get text(): string | undefined {
    return typeof this.value === 'string' ? this.value : undefined;
  }

  /** None unless it is a list. */
  get items(): Source[] {
    return Array.isArray(this.value) ? [...this.children.values()] : [];
  }

  /** Whether it says nothing: absent, null, "", or a list or mapping of such. */
  get isEmpty(): boolean {
    if (typeof this.value !== 'object') return this.value === undefined || this.value === '';
    return [...this.children.values()].every((child) => child.isEmpty);
  }

  *descendants(): Generator<Source> {
    for (const child of this.children.values()) {
      yield child;
      yield* child.descendants();
    }
  }
}
