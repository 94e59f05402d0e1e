import type { Readable } from 'node:stream';
import { createGunzip } from 'node:zlib';

/** The API server sends a kilobyte or two at a time, and each piece given to zlib is a trip to another thread. */
const GATHERED_BYTES = 128 * 1024;
const INFLATED_CHUNK_BYTES = 256 * 1024;

/** `onProgress` is called as bytes arrive, since they may wait a while to be inflated. */
export function inflated(zipped: Readable, onProgress: () => void): Readable {
  const gunzip = createGunzip({ chunkSize: INFLATED_CHUNK_BYTES });
  const gathered: Buffer[] = [];
  let size = 0;
  zipped.on('data', (chunk: Buffer) => {
    onProgress();
    gathered.push(chunk);
    size += chunk.length;
    if (size < GATHERED_BYTES) return;
    size = 0;
    if (!gunzip.write(Buffer.concat(gathered.splice(0)))) zipped.pause();
  });
  zipped.on('end', () => gunzip.end(Buffer.concat(gathered)));
  return gunzip.on('drain', () => zipped.resume());
}
