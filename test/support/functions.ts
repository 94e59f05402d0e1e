import { AssumeRoleCommand, STSClient } from '@aws-sdk/client-sts';
import { onTestFinished } from 'vitest';
import { builtFunction, type LambdaFunction, startLambda } from './lambda.ts';
import type { Moto } from './moto.ts';

export const MEMBER_ROLE = 'arn:aws:iam::444455556666:role/eks-descheduler';

/** Both built functions with this environment, until the test ends. */
export async function startFunctions(env: LambdaFunction['env'], timeoutMs?: number) {
  const lambda = await startLambda({
    deschedule: { file: builtFunction('deschedule'), env, timeoutMs },
    'fan-out': { file: builtFunction('fan-out'), env: { DESCHEDULE_FUNCTION: 'deschedule', ...env }, timeoutMs },
  });
  onTestFinished(lambda.stop);
  return {
    ...lambda,
    metrics: () => lambda.records().filter((record) => '_aws' in record),
    /** Starts the process with an event that it refuses, so that a short timeout is not spent on that. */
    warmUp: (name: string) => lambda.invoke(name, 'warm up'),
  };
}

/** With these, moto puts what is made in the account of `MEMBER_ROLE`. */
export async function memberCredentials(moto: Moto) {
  const command = new AssumeRoleCommand({ RoleArn: MEMBER_ROLE, RoleSessionName: 'set-up' });
  const { Credentials: granted } = await new STSClient(moto.clientConfig).send(command);
  return {
    accessKeyId: String(granted?.AccessKeyId),
    secretAccessKey: String(granted?.SecretAccessKey),
    sessionToken: String(granted?.SessionToken),
  };
}

export const scheduledEvent = (detail: unknown = {}) => ({
  version: '0',
  id: '53dc4d37-cffa-4f76-80c9-8b7d4a4d2eaa',
  'detail-type': 'Scheduled Event',
  source: 'aws.events',
  account: '123456789012',
  time: '2026-01-01T00:00:00Z',
  region: 'eu-west-1',
  resources: [],
  detail,
});
