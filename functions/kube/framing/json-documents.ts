import { messageOf } from '../../cluster/errors.ts';
import { isRecord } from '../shapes/shape.ts';
import { type DocumentSink, MAX_DEPTH, MAX_TEXT_BYTES, TextError, tooLarge } from './documents.ts';

const code = (character: string) => character.charCodeAt(0);
const QUOTE = code('"');
const BACKSLASH = code('\\');
const NEWLINE = code('\n');
const SPACE = code(' ');
const COLON = code(':');
const DASH = code('-');
const OPEN_MAP = code('{');
const CLOSE_MAP = code('}');
const OPEN_LIST = code('[');
const CLOSE_LIST = code(']');

const ITEMS_KEY = /[{,]\s*"items"\s*:\s*\[$/;
const PLACEHOLDER = '{}';

/** The text of one value, gathered across chunks. */
class Piece {
  private readonly parts: Buffer[] = [];
  private bytes = 0;
  /** Colons outside strings: one for each key as written. */
  keys = 0;
  /** Its items were cut out, and with them their lines, so lines are counted back from its end. */
  abridged = false;

  constructor(readonly line: number) {}

  count(bytes: number): void {
    this.bytes += bytes;
    if (this.bytes > MAX_TEXT_BYTES) throw tooLarge(this.line);
  }

  add(part: Buffer): void {
    this.count(part.length);
    this.parts.push(part);
  }

  text(): string {
    return (this.parts.length === 1 ? (this.parts[0] as Buffer) : Buffer.concat(this.parts)).toString();
  }

  parse(lastLine: number, ending = ''): unknown {
    const text = this.text() + ending;
    const lineAt = (position: number) => lastLine - text.slice(position).split('\n').length + 1;
    let value: unknown;
    try {
      value = JSON.parse(text);
    } catch (cause) {
      const position = Number(/position (\d+)/.exec(messageOf(cause))?.[1] ?? 0);
      // The parser may quote the text around the fault, which may be a secret.
      const problem = messageOf(cause).replace(/( in JSON)? at position.*|, (\.\.\.)?".*/s, '');
      throw new TextError(lineAt(position), `this is not valid JSON (${problem})`);
    }
    if (countKeys(value) < this.keys) {
      const { key, position } = findRepeatedKey(text);
      throw new TextError(lineAt(position), `the key ${key} appears twice in one map; keep one`);
    }
    return value;
  }
}

function countKeys(value: unknown): number {
  if (typeof value !== 'object' || value === null) return 0;
  let count = 0;
  if (Array.isArray(value)) for (const entry of value) count += countKeys(entry);
  else for (const key in value) count += 1 + countKeys((value as Record<string, unknown>)[key]);
  return count;
}

function findRepeatedKey(json: string): { key: string; position: number } {
  const open: Set<unknown>[] = [];
  for (const { 0: token, 1: key = '', 2: colon, index } of json.matchAll(/[{}]|("[^"\\]*(?:\\.[^"\\]*)*")\s*(:)?/g)) {
    if (token === '{') open.push(new Set());
    else if (token === '}') open.pop();
    else if (colon && open.at(-1)?.has(JSON.parse(key))) return { key, position: index };
    else if (colon) open.at(-1)?.add(JSON.parse(key));
  }
  return { key: '', position: 0 };
}

/**
 * Cuts a stream of JSON documents into pieces that `JSON.parse` can take: each object in a list's `items` (or in a
 * bare array), and what is left of the document. Only brackets and strings are followed here; `JSON.parse` sees every
 * byte and judges the rest. That is many times quicker than a streaming parser.
 */
export class JsonDocuments {
  private line = 1;
  private depth = 0;
  private inString = false;
  private escaped = false;
  private document: Piece | undefined;
  private item: Piece | undefined;
  private head: unknown;
  /** The depth just inside the list of items, while we are in it. */
  private itemsDepth = -1;
  /** The text between items, with a placeholder for each. Kept as text, since slices would hold on to every chunk. */
  private readonly between: string[] = [];

  constructor(private readonly sink: DocumentSink) {}

  push(chunk: Buffer): void {
    let from = 0;
    const cut = (to: number) => {
      this.keep(chunk.subarray(from, to));
      from = to;
    };
    for (let at = this.inString ? this.skipString(chunk, 0) : 0; at < chunk.length; at++) {
      const byte = chunk[at] as number;
      if (byte <= SPACE) {
        if (byte === NEWLINE) this.line++;
      } else if (byte === OPEN_MAP || byte === OPEN_LIST) {
        if (this.depth === 0 || (this.depth === this.itemsDepth && byte === OPEN_MAP)) {
          cut(at);
          this.begin();
        }
        if (++this.depth > MAX_DEPTH) throw new TextError(this.line, `it nests deeper than ${MAX_DEPTH} levels`);
        if (byte === OPEN_LIST && this.depth <= 2 && this.itemsDepth < 0 && this.head === undefined) {
          cut(at + 1);
          this.enterIfItems();
        }
      } else if (this.depth === 0) {
        // Documents may be parted by `---`, as in YAML.
        if (byte !== DASH) throw new TextError(this.line, 'this is not valid JSON (text outside any object)');
      } else if (byte === QUOTE) at = this.skipString(chunk, at + 1) - 1;
      else if (byte === COLON) ((this.item ?? this.document) as Piece).keys++;
      else if (byte === CLOSE_MAP || byte === CLOSE_LIST) {
        if (--this.depth === 0 || this.depth <= this.itemsDepth) {
          cut(at + 1);
          this.close();
        }
      }
    }
    cut(chunk.length);
  }

  end(): void {
    if (this.document) throw new TextError(this.line, 'the JSON stops before its end');
  }

  /** Gives the position after the closing quote, or the end of the chunk. */
  private skipString(chunk: Buffer, start: number): number {
    let at = this.escaped ? start + 1 : start;
    while (at < chunk.length && chunk[at] !== QUOTE) at += chunk[at] === BACKSLASH ? 2 : 1;
    this.escaped = at > chunk.length;
    this.inString = at >= chunk.length;
    return Math.min(at + 1, chunk.length);
  }

  private keep(part: Buffer): void {
    if (this.item) this.item.add(part);
    else if (this.itemsDepth < 0) this.document?.add(part);
    else {
      const text = part.toString().trim();
      this.document?.count(text.length);
      if (text) this.between.push(text);
    }
  }

  private begin(): void {
    if (this.depth === 0) this.document = new Piece(this.line);
    else if (this.between.at(-1) === PLACEHOLDER)
      throw new TextError(this.line, 'this is not valid JSON (a comma is missing)');
    else this.item = new Piece(this.line);
  }

  private enterIfItems(): void {
    const document = this.document as Piece;
    if (this.depth === 2 && !ITEMS_KEY.test(document.text().slice(-200))) return;
    this.head = document.parse(this.line, this.depth === 2 ? ']}' : ']');
    this.itemsDepth = this.depth;
    document.abridged = true;
  }

  private close(): void {
    const document = this.document as Piece;
    if (this.item && this.depth === this.itemsDepth) {
      this.sink.item(this.item.parse(this.line), this.head, this.item.line);
      this.item = undefined;
      this.between.push(PLACEHOLDER);
    } else if (this.depth < this.itemsDepth) {
      document.add(Buffer.from(this.between.splice(0).join('')));
      this.itemsDepth = -1;
    }
    if (this.depth > 0) return;
    const value = document.parse(this.line);
    this.sink.document(document.abridged ? withoutPlaceholders(value) : value, document.line);
    this.document = undefined;
    this.head = undefined;
  }
}

function withoutPlaceholders(value: unknown): unknown {
  if (Array.isArray(value)) return value.filter((entry) => !isRecord(entry));
  return isRecord(value) ? { ...value, items: withoutPlaceholders(value.items) } : value;
}
