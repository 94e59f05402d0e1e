// Usage: npm run local [-- --port 3002 --policy FILE --live]
import { resolve } from 'node:path';
import { parseArgs } from 'node:util';
import { messageOf } from '../../functions/cluster/errors.ts';
import { AWS_REGION, isolateEnvironment } from '../support/environment.ts';
import { builtFunction, startLambda } from '../support/lambda.ts';
import { hasControlPlane, hasTools } from '../support/tools.ts';
import { CLUSTER, startExampleCluster } from './example-cluster.ts';

const DESCHEDULE = 'eks-descheduler-main-deschedule';
const FAN_OUT = 'eks-descheduler-main-fan-out';

function instructions(url: string, kubeconfig: string, live: boolean): string {
  const invoke = `aws lambda invoke --endpoint-url ${url} --region ${AWS_REGION} --no-sign-request --function-name`;
  const wait = `--cli-binary-format raw-in-base64-out --payload '{"wait": true}'`;
  return [
    `Serving both functions for the cluster "${CLUSTER}", ${live ? 'live' : 'as a dry run (--live evicts)'}. Ctrl-C stops.`,
    `  ${invoke} ${DESCHEDULE} report.json && cat report.json`,
    `  ${invoke} ${FAN_OUT} ${wait} report.json && cat report.json`,
    `  kubectl --kubeconfig ${kubeconfig} get pods -A -o wide`,
  ].join('\n');
}

async function main(): Promise<void> {
  const { port, policy, live } = parseArgs({
    options: {
      port: { type: 'string', default: '3002' },
      policy: { type: 'string', default: 'infra/policies/default.yaml' },
      live: { type: 'boolean', default: false },
    },
  }).values;
  isolateEnvironment();
  if (!hasControlPlane() || !hasTools('moto')) throw new Error('A program is missing; see above.');

  console.error('Starting etcd, kube-apiserver and moto…');
  const { kubeconfig, awsEnvironment } = await startExampleCluster(live);
  const env = { ...awsEnvironment, CLUSTER, POLICY: resolve(policy), DRY_RUN: String(!live) };
  const functions = {
    [DESCHEDULE]: { file: builtFunction('deschedule'), env },
    [FAN_OUT]: { file: builtFunction('fan-out'), env: { ...env, DESCHEDULE_FUNCTION: DESCHEDULE } },
  };
  const { url } = await startLambda(functions, { port: Number(port), onLog: console.error }).catch((cause) => {
    throw new Error(`Cannot serve on port ${port}: ${messageOf(cause)}. Choose another with --port.`);
  });
  console.log(instructions(url, kubeconfig, live));
}

// Every server ends with this process.
await main().catch((error) => {
  console.error(messageOf(error));
  process.exit(1);
});
