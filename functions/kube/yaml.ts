import * as yaml from 'js-yaml';

export class YamlError extends Error {
  constructor(
    reason: string,
    readonly lineIndex: number,
  ) {
    super(reason);
  }
}

// js-yaml exports its types, but its declarations leave them out.
const { types } = yaml as unknown as { types: Record<'null' | 'merge', yaml.Type> };

/** Every scalar stays as written, so a label of `1.10` is not the number 1.1. Shapes read numbers from text. */
const AS_WRITTEN = yaml.FAILSAFE_SCHEMA.extend({ implicit: [types.null, types.merge] });

/** For files that programs write. It is many times quicker than the parser of policies, which keeps every position. */
export function parseYaml(text: string): unknown {
  try {
    return yaml.load(text, { schema: AS_WRITTEN });
  } catch (error) {
    // The library's own message quotes the lines around the fault, which may hold secrets.
    if (error instanceof yaml.YAMLException) throw new YamlError(error.reason, error.mark?.line ?? 0);
    throw error instanceof RangeError ? new YamlError('it nests too deeply', 0) : error;
  }
}
