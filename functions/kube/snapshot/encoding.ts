import { InputError } from '../../cluster/errors.ts';

const SNIFFED_BYTES = 4;
const UTF8_MARK = Buffer.from([0xef, 0xbb, 0xbf]);

/** Windows PowerShell writes UTF-16. Without a mark, the first character is ASCII and so has a zero byte. */
function utf16In([first, second]: Buffer): string | undefined {
  if ((first === 0xff && second === 0xfe) || (first && second === 0)) return 'utf-16le';
  return (first === 0xfe && second === 0xff) || (first === 0 && second) ? 'utf-16be' : undefined;
}

function converterFor(start: Buffer): (chunk: Buffer) => Buffer {
  if (start[0] === 0x1f && start[1] === 0x8b) throw new InputError('it is compressed; unpack it with gunzip first');
  const encoding = utf16In(start);
  if (encoding) {
    const decoder = new TextDecoder(encoding);
    return (chunk) => Buffer.from(decoder.decode(chunk, { stream: true }));
  }
  const marked = start.subarray(0, UTF8_MARK.length).equals(UTF8_MARK);
  return (chunk) => (marked && chunk === start ? chunk.subarray(UTF8_MARK.length) : chunk);
}

/** The same text as UTF-8 without a byte-order mark. */
export async function* asUtf8(chunks: AsyncIterable<Buffer> | Iterable<Buffer>): AsyncGenerator<Buffer> {
  let convert: ((chunk: Buffer) => Buffer) | undefined;
  let start = Buffer.alloc(0);
  for await (const chunk of chunks) {
    if (convert) yield convert(chunk);
    else {
      start = Buffer.concat([start, chunk]);
      if (start.length < SNIFFED_BYTES) continue;
      convert = converterFor(start);
      yield convert(start);
    }
  }
  if (!convert) yield converterFor(start)(start);
}
