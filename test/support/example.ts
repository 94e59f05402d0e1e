import { join } from 'node:path';
import { REPOSITORY } from './tools.ts';

export const EXAMPLE_POLICY = join(REPOSITORY, 'infra/example/policy.yaml');

/** Flags that name what `npm start` plans. */
export const EXAMPLE_CLUSTER = ['--snapshot', join(REPOSITORY, 'infra/example/cluster.yaml')];
export const EXAMPLE_PASS = [...EXAMPLE_CLUSTER, '--policy-config-file', EXAMPLE_POLICY];
