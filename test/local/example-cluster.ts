import { startApiServer } from '../support/api-server.ts';
import { attachControlPlane } from '../support/control-plane.ts';
import { startMoto } from '../support/moto.ts';
import { node, workload } from '../support/objects.ts';
import { startTokenWebhook } from '../support/token-webhook.ts';

export const CLUSTER = 'example';

const DAY_MS = 86_400_000;

/** Three nodes, one of them tainted after pods had landed on it, which moto describes as an EKS cluster. */
export async function startExampleCluster(live: boolean) {
  const [{ address }, moto] = await Promise.all([startApiServer(), startMoto()]);
  const plane = attachControlPlane(address);
  const webhook = await startTokenWebhook(address);
  webhook.clusterName = CLUSTER;
  await plane.grant('rbac.yml');
  const made = await plane.create(
    [node('node-a'), node('node-b'), node('node-c', { taints: ['maintenance=true:NoSchedule'] })],
    workload('web', ['node-a', 'node-b', 'node-c', 'node-c']),
    workload('api', ['node-a', 'node-c']),
  );
  // The default policy leaves new pods alone.
  await plane.backdate(made, DAY_MS);
  // Only an eviction leaves a pod to replace.
  if (live) await plane.startAll();
  await moto.addCluster(CLUSTER, plane);
  return { kubeconfig: plane.adminKubeconfig, awsEnvironment: moto.env };
}
