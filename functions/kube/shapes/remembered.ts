import type { Reader } from 'protobufjs/minimal.js';
import { endOfValue, type Shape } from './shape.ts';

const MAX_REMEMBERED_BYTES = 1024;

/** The value being looked up, four bytes to a word. */
const words = new Int32Array(MAX_REMEMBERED_BYTES / 4 + 1);
let viewed: { readonly buffer: Uint8Array; readonly view: DataView } | undefined;

/** Fills `words`, the last with the odd bytes and their number, and gives the hash. */
function readWords(buffer: Uint8Array, start: number, end: number): number {
  if (viewed?.buffer !== buffer)
    viewed = { buffer, view: new DataView(buffer.buffer, buffer.byteOffset, buffer.length) };
  const { view } = viewed;
  let hash = 0;
  let at = start;
  let count = 0;
  for (; at + 4 <= end; at += 4) {
    const word = view.getInt32(at, true);
    words[count++] = word;
    hash = Math.imul(hash ^ word, 0x9e3779b1) ^ (hash >>> 15);
  }
  let rest = end - at;
  for (; at < end; at++) rest = (rest << 8) | (buffer[at] as number);
  words[count] = rest;
  return Math.imul(hash ^ (hash >>> 15) ^ rest, 0x9e3779b1) >>> 16;
}

function matchesWords(known: readonly number[], count: number): boolean {
  if (known.length !== count) return false;
  for (let at = 0; at < count; at++) if (known[at] !== words[at]) return false;
  return true;
}

/** Recent values by their bytes. Each has one slot, so the memory is bounded. */
class Recent<T> {
  private readonly slots: ({ readonly words: number[]; readonly value: T } | undefined)[];

  constructor(
    size: number,
    private readonly decode: (reader: Reader, end: number) => T,
  ) {
    this.slots = new Array(size).fill(undefined);
  }

  /** The value whose bytes run from the reader's position to `end`. */
  read(reader: Reader, end: number): T {
    const start = reader.pos;
    if (end - start > MAX_REMEMBERED_BYTES) return this.decode(reader, end);
    const slot = readWords(reader.buf, start, end) & (this.slots.length - 1);
    const count = ((end - start) >> 2) + 1;
    const entry = this.slots[slot];
    if (entry && matchesWords(entry.words, count)) {
      reader.pos = end;
      return entry.value;
    }
    // Copied first: decoding the value may look up others.
    const own = new Array<number>(count);
    for (let at = 0; at < count; at++) own[at] = words[at] as number;
    const value = this.decode(reader, end);
    this.slots[slot] = { words: own, value };
    return value;
  }
}

/**
 * Replicas repeat most of their values, and comparing bytes costs far less than decoding them again. `slots` is a power
 * of two, up to 65,536.
 */
export function remembered<T>(shape: Shape<T>, slots = 256): Shape<T> {
  const recent = new Recent(slots, (reader) => shape.fromWire(reader));
  return {
    ...shape,
    fromWire(reader) {
      const start = reader.pos;
      const end = endOfValue(reader);
      reader.pos = start;
      return recent.read(reader, end);
    },
  };
}

/** The same for a whole list or map. Replicas then share one object, which also spares comparing it later. */
export function rememberedWhole<T extends unknown[] | Map<string, string>>(shape: Shape<T>): Shape<T> {
  function decode(reader: Reader, end: number, sofar?: T): T {
    let value = shape.fromWire(reader, sofar);
    while (reader.pos < end) {
      reader.uint32();
      value = shape.fromWire(reader, value);
    }
    return value;
  }
  const recent = new Recent(64, decode);
  return {
    ...shape,
    fromRun(reader, tag, limit, sofar) {
      const start = reader.pos;
      let end: number;
      do {
        end = endOfValue(reader);
        reader.pos = end;
      } while (end < limit && reader.uint32() === tag);
      reader.pos = start;
      // Protobuf allows other fields between the entries. What is remembered must not be added to.
      return sofar ? decode(reader, end, structuredClone(sofar)) : recent.read(reader, end);
    },
  };
}
