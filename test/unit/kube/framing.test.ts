import fc from 'fast-check';
import protobuf from 'protobufjs/minimal.js';
import { describe, expect, it } from 'vitest';
import { InputError } from '../../../functions/cluster/errors.ts';
import { JsonDocuments } from '../../../functions/kube/framing/json-documents.ts';
import { protobufEvents } from '../../../functions/kube/framing/protobuf-events.ts';
import { ProtobufListReader, unwrap } from '../../../functions/kube/framing/protobuf-list.ts';
import { pod } from '../../../functions/kube/shapes/pod.ts';
import { inChunks } from './chunks.ts';

const sizes = fc.array(fc.integer({ min: 1, max: 200 }), { minLength: 1, maxLength: 5 });
const SEEDED = { seed: 1, numRuns: 300 };

/** The bytes with some of them overwritten. */
const damaged = (bytes: Buffer) =>
  fc.array(fc.tuple(fc.nat(bytes.length - 1), fc.nat(255)), { minLength: 1, maxLength: 4 }).map((changes) => {
    const copy = Buffer.from(bytes);
    for (const [at, value] of changes) copy[at] = value;
    return copy;
  });

const field = (number: number, ...parts: (Buffer | string)[]) =>
  Buffer.from(
    protobuf.Writer.create()
      .uint32(number * 8 + 2)
      .bytes(Buffer.concat(parts.map((part) => Buffer.from(part))))
      .finish(),
  );

describe('a protobuf list', () => {
  const label = (key: string, value: string) => field(11, field(1, key), field(2, value));
  const labelsOf = (...metadata: Buffer[]) =>
    Object.fromEntries(
      pod.fromWire(protobuf.Reader.create(field(2, field(1, ...metadata)).subarray(1))).metadata.labels,
    );

  it('joins entries of a map that lie apart, and leaves the map of a look-alike alone', () => {
    expect(labelsOf(label('a', '1'), field(1, 'name'), label('b', '2'))).toEqual({ a: '1', b: '2' });
    expect(labelsOf(label('a', '1'))).toEqual({ a: '1' });
  });

  it('never takes a value for another that it has read before', () => {
    const value = fc.string({ unit: fc.constantFrom('a', 'b', '\0', 'é'), maxLength: 9 });
    const long = value.map((end) => 'x'.repeat(1100) + end);
    const property = fc.property(fc.array(fc.oneof(value, long), { minLength: 1, maxLength: 3 }), (values) => {
      const entries = values.map((each, at) => [`k${at}`, each]);
      expect(labelsOf(...entries.map(([key, each]) => label(key, each)))).toEqual(Object.fromEntries(entries));
    });
    fc.assert(property, { ...SEEDED, numRuns: 2000 });
  });

  const item = (name: string) =>
    field(2, field(1, field(1, name), field(17, 'unread'.repeat(30))), field(2, field(10, 'node')));
  const START = Buffer.concat([Buffer.from('k8s\0'), field(1, field(1, 'v1'), field(2, 'PodList'))]);
  const body = (names: string[]) => Buffer.concat([START, field(2, field(1, field(3, 'next')), ...names.map(item))]);

  function read(bytes: Buffer, chunkSizes?: number[]) {
    const names: unknown[] = [];
    const reader = new ProtobufListReader(pod, ({ metadata }) => names.push(metadata?.name));
    for (const chunk of inChunks(bytes, chunkSizes)) reader.push(chunk);
    return { names, ...reader.end() };
  }

  it('gives the same items wherever the chunks break', () => {
    const names = fc.array(fc.string({ unit: 'grapheme', minLength: 1 }));
    const property = fc.property(names, sizes, (names, chunkSizes) => {
      const withTrailer = Buffer.concat([body(names), field(3), field(4)]);
      expect(read(withTrailer, chunkSizes)).toEqual({ names, kind: 'PodList', continueToken: 'next' });
    });
    fc.assert(property, SEEDED);
  });

  it('is an error when cut at any byte, even between two items', () => {
    const whole = body(['a', 'b', 'c']);
    for (let length = 0; length < whole.length; length++) {
      expect(() => read(whole.subarray(0, length))).toThrow('stops before its end');
    }
  });

  it('gives items or a decoding error for damaged bytes', () => {
    const property = fc.property(damaged(body(['a', 'b'])), sizes, (bytes, chunkSizes) => {
      try {
        return read(bytes, chunkSizes).names.length < bytes.length;
      } catch (error) {
        return error instanceof Error && !(error instanceof TypeError);
      }
    });
    fc.assert(property, { ...SEEDED, numRuns: 3000 });
  });

  it('refuses a huge item from its length alone, inside a list of more than 4 GiB', () => {
    const lengths = protobuf.Writer.create()
      .uint32(18)
      .uint64(2 ** 33)
      .uint32(18)
      .uint32(2 ** 30)
      .finish();
    expect(() => read(Buffer.concat([START, lengths]))).toThrow('larger than 16 MiB');
  });

  it('refuses what is not protobuf', () => {
    expect(() => read(Buffer.from('<html>'))).toThrow('not Kubernetes protobuf');
  });
});

describe('a protobuf watch', () => {
  function frame([type, name]: [string, string]) {
    const envelope = [Buffer.from('k8s\0'), field(1, field(2, 'Pod')), field(2, field(1, field(1, name)))];
    const event = Buffer.concat([field(1, type), field(2, field(1, ...envelope))]);
    const length = Buffer.alloc(4);
    length.writeUInt32BE(event.length);
    return Buffer.concat([length, event]);
  }

  function read(bytes: Buffer, chunkSizes?: number[]) {
    const events: unknown[] = [];
    const reader = protobufEvents((type, envelope) => events.push([type, unwrap(envelope, pod).metadata.name]));
    for (const chunk of inChunks(bytes, chunkSizes)) reader.push(chunk);
    return { events, end: reader.end };
  }

  it('gives each event with its last byte, wherever the chunks break', () => {
    const name = fc.oneof(fc.string({ minLength: 1 }), fc.constantFrom('x'.repeat(200), 'x'.repeat(20_000)));
    const events = fc.array(fc.tuple(fc.constantFrom('ADDED', 'MODIFIED', 'DELETED'), name), { maxLength: 5 });
    const property = fc.property(events, sizes, (sent, chunkSizes) => {
      const { events, end } = read(Buffer.concat(sent.map(frame)), chunkSizes);
      expect(events).toEqual(sent);
      expect(end).not.toThrow();
    });
    fc.assert(property, SEEDED);
  });

  it('is an error when cut inside an event', () => {
    const whole = frame(['ADDED', 'a']);
    for (let length = 1; length < whole.length; length++) {
      expect(read(Buffer.concat([whole, whole.subarray(0, length)])).end).toThrow('stops before its end');
    }
  });

  it('refuses a huge event from its length alone', () => {
    expect(() => read(Buffer.from('<htm'))).toThrow('larger than any object');
  });
});

describe('a JSON list', () => {
  function read(text: string | Buffer, chunkSizes?: number[]) {
    const seen = { items: [] as unknown[], documents: [] as unknown[] };
    const documents = new JsonDocuments({
      item: (item) => seen.items.push(item),
      document: (each) => seen.documents.push(each),
    });
    for (const chunk of inChunks(Buffer.from(text), chunkSizes)) documents.push(chunk);
    documents.end();
    return seen;
  }

  it('gives what JSON.parse gives, wherever the chunks break', () => {
    const tricky = fc.string({ unit: fc.constantFrom(...'"\\{}[]:,é\n', '"items":[') });
    const object = fc.dictionary(
      fc.oneof(tricky, fc.constant('items')),
      fc.oneof(tricky, fc.jsonValue({ maxDepth: 3 })),
    );
    const property = fc.property(object, fc.array(object), sizes, fc.nat(2), (around, items, chunkSizes, indent) => {
      const text = JSON.stringify({ before: [around], around, items, after: [around] }, null, indent);
      const { items: expected, ...rest } = JSON.parse(text);
      expect(read(text, chunkSizes)).toEqual({ items: expected, documents: [{ ...rest, items: [] }] });
    });
    fc.assert(property, SEEDED);
  });

  const SAMPLE = Buffer.from('{"kind":"List","items":[{"a":"x\\"y"},{"b":[1,{}]}],"metadata":{}}');

  it('is an error when cut at any byte', () => {
    for (let length = 1; length < SAMPLE.length; length++) {
      expect(() => read(SAMPLE.subarray(0, length))).toThrow('stops before its end');
    }
  });

  it('gives an input error for damaged text, or accepts what JSON.parse accepts', () => {
    const property = fc.property(damaged(SAMPLE), sizes, (bytes, chunkSizes) => {
      try {
        if (read(bytes, chunkSizes).documents.length > 1) return true;
      } catch (error) {
        return error instanceof InputError;
      }
      return typeof JSON.parse(bytes.toString()) === 'object';
    });
    fc.assert(property, { ...SEEDED, numRuns: 5000 });
  });

  it.each([
    ['{"items":[\n{}\n{}\n]}', 'line 3: this is not valid JSON (a comma is missing)'],
    ['{"items":[\n{\n}\n],\n"kind":"List",}\n', 'line 5: this is not valid JSON'],
    ['{"items":[\n{},\n{"a":1,\n"b":{"a":1},\n"a":2}]}', 'line 5: the key "a" appears twice'],
    ['{"items":[{}],"items":[{}]}', 'the key "items" appears twice'],
    [`{"a":${'['.repeat(1000)}`, 'nests deeper than 100 levels'],
    [`{"items":[{"a":"${'x'.repeat(33 * 2 ** 20)}"}]}`, 'larger than 32 MiB'],
  ])('refuses faulty text number %#', (text, message) => {
    expect(() => read(text)).toThrow(message);
  });
});
