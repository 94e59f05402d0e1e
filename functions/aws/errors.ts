import { InputError } from '../cluster/errors.ts';

export type AwsErrorName =
  | 'AwsCredentialsInvalid'
  | 'AwsAccessDenied'
  | 'AwsResourceNotFound'
  | 'AwsUnavailable'
  | 'ClusterNotFound'
  | 'ClusterFailed'
  | 'PolicyUnavailable';

/** Something went wrong on the AWS side. The message ends with the mend, which `doctor` also prints on its own. */
export class AwsError extends Error {
  constructor(
    override readonly name: AwsErrorName,
    readonly problem: string,
    readonly mend: string,
    options?: ErrorOptions,
  ) {
    super(`${problem} ${mend}`, options);
  }
}

export const isNotFound = (error: unknown): error is AwsError =>
  error instanceof AwsError && error.name === 'AwsResourceNotFound';

/** Bad input, named after where it came from. */
export class NamedInputError extends InputError {
  constructor(
    override readonly name: 'InvalidEvent' | 'InvalidPolicy' | 'InvalidConfiguration' | 'ClusterNotConfigured',
    message: string,
    options?: ErrorOptions,
  ) {
    super(message, options);
  }
}
