import type { Writable } from 'node:stream';

/** Resolves once the system has taken all of the text, so that a slow pipe never gets half a result. */
export function write(stream: Writable, text: string): Promise<void> {
  return new Promise((resolve, reject) => stream.write(text, (error) => (error ? reject(error) : resolve())));
}

export const flush = (stream: Writable): Promise<void> => write(stream, '').catch(() => {});

export const errorCodeOf = (error: unknown): unknown =>
  error instanceof Error && 'code' in error ? error.code : undefined;
