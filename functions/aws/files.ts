import { createReadStream } from 'node:fs';
import { buffer } from 'node:stream/consumers';

/** Past the parser's own limit, which then refuses the document; an endless one is never read to its end. */
export const MOST_BYTES_READ = 32 * 1024 * 1024;

export const readBoundedFile = (path: string): Promise<Buffer> =>
  buffer(createReadStream(path, { end: MOST_BYTES_READ }));
