import { messageOf } from '../cluster/errors.ts';
import type { Connection } from '../kube/connection.ts';
import { parsePolicy } from '../policy/load.ts';
import type { Policy } from '../policy/policy.ts';
import { AwsError, renamingInputErrors } from './errors.ts';
import { MOST_BYTES_READ, readBoundedFile } from './files.ts';
import { type PolicySource, parsePolicySource } from './policy-source.ts';

async function fetchPolicy(source: PolicySource, connection: Connection): Promise<string | Uint8Array> {
  switch (source.kind) {
    case 'file':
      return readBoundedFile(source.path);
    case 's3':
      return (await import('./s3.ts')).readObject(source.bucket, source.key, MOST_BYTES_READ);
    case 'parameter':
      return (await import('./parameters.ts')).readParameter(source.name);
    case 'secret':
      return (await import('./secrets.ts')).readSecret(source.secretId);
    case 'configMap':
      return (await import('../kube/config-map.ts')).readConfigMapKey(connection, source, source.key);
  }
}

/** Read afresh for each pass, so that a change needs no deploy. There is no default to fall back on. */
export async function readPolicy(location: string, connection: Connection): Promise<Policy> {
  const content = await fetchPolicy(parsePolicySource(location), connection).catch((cause: unknown) => {
    const problem = `The policy ${location} cannot be read, so nothing was evicted.`;
    throw new AwsError('PolicyUnavailable', problem, messageOf(cause), { cause });
  });
  return renamingInputErrors('InvalidPolicy', () => parsePolicy(content, location));
}
