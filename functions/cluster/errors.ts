/** Something a person wrote is wrong. The message names the cause and the mend; the command line exits with 2. */
export class InputError extends Error {
  override name = 'InvalidInput';
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}
