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

function isRead(known: readonly number[], count: number): boolean {
  if (known.length !== count) return false;
  for (let at = 0; at < count; at++) if (known[at] !== words[at]) return false;
  return true;
}

/**
 * Remembers recent values by their bytes. Replicas repeat most of theirs, and comparing bytes costs far less than
 * decoding them again. Each value has one slot, so the memory is bounded; `slots` is a power of two, up to 65,536.
 */
export function remembered<T>(shape: Shape<T>, slots = 256): Shape<T> {
  const recent = new Array<{ words: number[]; value: T } | undefined>(slots).fill(undefined);
  return {
    ...shape,
    fromWire(reader) {
      const before = reader.pos;
      const end = endOfValue(reader);
      const start = reader.pos;
      reader.pos = before;
      if (end - start > MAX_REMEMBERED_BYTES) return shape.fromWire(reader);
      const slot = readWords(reader.buf, start, end) & (slots - 1);
      const count = ((end - start) >> 2) + 1;
      const entry = recent[slot];
      if (entry && isRead(entry.words, count)) {
        reader.pos = end;
        return entry.value;
      }
      // Copied first: decoding the value may look up others.
      const own = new Array<number>(count);
      for (let at = 0; at < count; at++) own[at] = words[at] as number;
      const value = shape.fromWire(reader);
      recent[slot] = { words: own, value };
      return value;
    },
  };
}
