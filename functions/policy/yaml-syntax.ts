import { Composer, type CST, type Document, Lexer, LineCounter, Parser, type YAMLError } from 'yaml';
import { InputError } from '../cluster/errors.ts';
import type { Problems } from './problems.ts';

export const MOST_BYTES = 1024 * 1024;
export const MOST_LEVELS = 64;
export const TOO_DEEP = `values are nested more than ${MOST_LEVELS} levels deep, which is the limit.`;

/** YAML starts with a byte-order mark or an ASCII character, so two bytes tell the encoding. */
function encodingOf([first, second]: Uint8Array): string {
  if (first === 0 || (first === 0xfe && second === 0xff)) return 'utf-16be';
  return second === 0 || (first === 0xff && second === 0xfe) ? 'utf-16le' : 'utf-8';
}

export function decode(content: string | Uint8Array, origin: string): string {
  if (content.length > MOST_BYTES) throw new InputError(`${origin} is larger than 1 MiB, which is the limit.`);
  const text = typeof content === 'string' ? content : new TextDecoder(encodingOf(content)).decode(content);
  if (text.includes('\0')) throw new InputError(`${origin} is not text. Save it as YAML or JSON, in UTF-8 or UTF-16.`);
  return text.replace(/^\uFEFF/, '').replace(/\r\n?/g, '\n');
}

function causeOf({ code, message }: YAMLError, lineText: string): string {
  if (code === 'TAB_AS_INDENT' || /^ *\t/.test(lineText)) return 'a tab is used to indent. YAML needs spaces.';
  if (code === 'TAG_RESOLVE_FAILED') return 'YAML reads a value that starts with "!" as a tag. Put it in quotes.';
  return `this is not valid YAML or JSON: ${message.slice(0, 120)}. Check the indentation, quotes and brackets.`;
}

export interface Syntax {
  readonly documents: readonly Document.Parsed[];
  lineAt(offset: number): number;
}

/** Stops at the first error, since those after it are mostly its echoes. */
export function parseSyntax(text: string, problems: Problems, lineInFile: (line: number) => number): Syntax {
  const lines = new LineCounter();
  lines.addNewLine(0);
  const lineAt = (offset: number) => lineInFile(lines.linePos(offset).line);

  // The composer recurses, so depth is checked on the way to it.
  function* tokens(): Generator<CST.Token> {
    const parser = new Parser(lines.addNewLine);
    for (const lexeme of new Lexer().lex(text)) {
      for (const token of parser.next(lexeme)) {
        yield token;
        if (token.type === 'error') return;
      }
      if (parser.stack.length > MOST_LEVELS + 2) throw problems.fatal({ line: lineAt(parser.offset) }, TOO_DEEP);
    }
    yield* parser.end();
  }

  // The library's own test for repeated keys is quadratic.
  const composer = new Composer({ schema: 'core', resolveKnownTags: false, uniqueKeys: false });
  const documents = [...composer.compose(tokens(), true, text.length)];
  for (const { errors, warnings } of documents) {
    const error = errors[0] ?? warnings.find(({ code }) => code === 'TAG_RESOLVE_FAILED');
    if (!error) continue;
    const [offset] = error.pos;
    const lineText = text.slice(lines.lineStarts[lines.linePos(offset).line - 1]);
    throw problems.fatal({ line: lineAt(offset) }, causeOf(error, lineText));
  }
  return { documents, lineAt };
}
