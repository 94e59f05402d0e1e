import { InputError } from '../../../functions/cluster/errors.ts';

/** The message with which some input is refused. */
export function refusal(read: () => unknown): string {
  try {
    read();
  } catch (error) {
    if (error instanceof InputError) return error.message;
    throw error;
  }
  throw new Error('The input was accepted.');
}
