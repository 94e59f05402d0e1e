import { InputError } from '../../cluster/errors.ts';

/** Of one object, or of a document without its `items`. Indentation makes text several times larger than protobuf. */
export const MAX_TEXT_BYTES = 32 * 2 ** 20;
export const MAX_DEPTH = 100;

/** Takes the documents of a stream. A list's items may come ahead of it, one by one; it then lacks those. */
export interface DocumentSink {
  /** `head` is the part of the list that is written above its items. */
  item(item: unknown, head: unknown, line: number | undefined): void;
  document(document: unknown, line: number): void;
}

export class TextError extends InputError {
  constructor(line: number, problem: string, options?: ErrorOptions) {
    super(`line ${line}: ${problem}`, options);
  }
}

export const tooLarge = (line: number): TextError =>
  new TextError(line, `one object is larger than ${MAX_TEXT_BYTES / 2 ** 20} MiB`);
