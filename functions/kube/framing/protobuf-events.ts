import protobuf from 'protobufjs/minimal.js';
import type { BodyReader } from '../http/exchange.ts';
import { DELIMITED } from '../shapes/shape.ts';
import { MAX_ITEM_BYTES, seek } from './protobuf-list.ts';

const LENGTH_BYTES = 4;
const TYPE_TAG = 8 + DELIMITED;
const OBJECT_TAG = 16 + DELIMITED;
const RAW_TAG = 8 + DELIMITED;

/** The bytes of a message's field, which are empty if it is absent. They are not copied. */
function bytesOf(message: Buffer, tag: number): Buffer {
  const reader = protobuf.Reader.create(message);
  return seek(reader, tag) ? (reader.bytes() as Buffer) : Buffer.alloc(0);
}

/** Each frame of a watch is a big-endian length, then an event whose object has an envelope of its own. */
export function protobufEvents(onEvent: (type: string, envelope: Buffer) => void): BodyReader<void> {
  let chunks: Buffer[] = [];
  let size = 0;
  /** A frame comes in several chunks, which are joined only once there are this many bytes. */
  let needed = LENGTH_BYTES;
  return {
    push(chunk) {
      chunks.push(chunk);
      size += chunk.length;
      if (size < needed) return;
      let rest = chunks.length === 1 ? chunk : Buffer.concat(chunks, size);
      for (;;) {
        needed = LENGTH_BYTES + (rest.length < LENGTH_BYTES ? 0 : rest.readUInt32BE(0));
        if (needed > LENGTH_BYTES + MAX_ITEM_BYTES) throw new RangeError('an event is larger than any object');
        if (rest.length < needed) break;
        const event = rest.subarray(LENGTH_BYTES, needed);
        onEvent(bytesOf(event, TYPE_TAG).toString(), bytesOf(bytesOf(event, OBJECT_TAG), RAW_TAG));
        rest = rest.subarray(needed);
      }
      size = rest.length;
      chunks = size > 0 ? [rest] : [];
    },
    end() {
      if (size > 0) throw new RangeError('an event stops before its end');
    },
  };
}
