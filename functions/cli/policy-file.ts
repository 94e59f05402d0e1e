import { createReadStream } from 'node:fs';
import { InputError, messageOf } from '../cluster/errors.ts';
import { parsePolicy } from '../policy/load.ts';
import { selectProfiles, withoutSafeguards } from '../policy/narrow.ts';
import type { Policy } from '../policy/policy.ts';
import type { Flags } from './flags.ts';
import { errorCodeOf } from './streams.ts';

/** Past the parser's own limit, which then refuses the file; an endless one is never read to its end. */
const MOST_BYTES_READ = 32 * 1024 * 1024;

const CAUSES = new Map<unknown, string>([
  ['ENOENT', 'there is no such file'],
  ['EISDIR', 'it is a directory'],
  ['EACCES', 'permission is denied'],
]);

async function readStart(file: string): Promise<Buffer> {
  const chunks: Buffer[] = [];
  let bytes = 0;
  try {
    for await (const chunk of file === '-' ? process.stdin : createReadStream(file)) {
      chunks.push(chunk);
      bytes += chunk.length;
      if (bytes > MOST_BYTES_READ) break;
    }
  } catch (cause) {
    const why = CAUSES.get(errorCodeOf(cause)) ?? messageOf(cause);
    throw new InputError(`Cannot read the policy ${file}: ${why}. Check --policy-config-file.`, { cause });
  }
  return Buffer.concat(chunks);
}

export async function readPolicy({ policyConfigFile: file, profile, safeguards }: Flags): Promise<Policy> {
  if (file === undefined) throw new InputError('Name a policy with --policy-config-file FILE.');
  const policy = selectProfiles(parsePolicy(await readStart(file), file === '-' ? 'standard input' : file), profile);
  return safeguards ? policy : withoutSafeguards(policy);
}

export const readPolicyIfNamed = async (flags: Flags): Promise<Policy | undefined> =>
  flags.policyConfigFile === undefined ? undefined : readPolicy(flags);
