import { join } from 'node:path';
import { CreateClusterCommand, EKSClient } from '@aws-sdk/client-eks';
import { AWS_CREDENTIALS, AWS_REGION } from './environment.ts';
import { freePort, LOOPBACK } from './network.ts';
import { startServer } from './processes.ts';
import type { Identity } from './token-webhook.ts';
import { REPOSITORY, requireTool } from './tools.ts';

export interface EksCluster {
  /** The endpoint and its CA as PEM; a control plane has both. A cluster that is not yet ACTIVE has neither. */
  url?: string;
  ca?: string;
  status?: string;
  /** Further fields of DescribeCluster's `cluster`. */
  fields?: Record<string, unknown>;
}

interface Whereabouts {
  region?: string;
  tags?: Record<string, string>;
  /** Those of an assumed role put the cluster in that role's account. */
  credentials?: typeof AWS_CREDENTIALS & { sessionToken?: string };
}

export type Moto = Awaited<ReturnType<typeof startMoto>>;

export async function startMoto() {
  const port = await freePort();
  const url = `http://${LOOPBACK}:${port}`;
  const launcher = join(REPOSITORY, 'test', 'support', 'moto-launcher.py');
  const server = startServer(requireTool('moto'), [launcher, String(port)], { env: { AWS_ENDPOINT_URL: url } });

  /** Who holds credentials that AssumeRole issued. `arn` is the role's. */
  async function identityOf(accessKeyId: string): Promise<(Identity & { externalId?: string }) | undefined> {
    const reply = await fetch(`${url}/test-support/identity?${new URLSearchParams({ key: accessKeyId })}`);
    return ((await reply.json()) as Identity | null) ?? undefined;
  }

  /** Sets what DescribeCluster says of a cluster. moto alone would invent a host name at AWS. */
  async function describeAs(arn: string, { url: endpoint, ca, status = 'ACTIVE', fields }: EksCluster) {
    const certificateAuthority = ca ? { data: Buffer.from(ca).toString('base64') } : null;
    const body = JSON.stringify({ [arn]: { endpoint: endpoint ?? null, certificateAuthority, status, ...fields } });
    await (await fetch(`${url}/test-support/clusters`, { method: 'POST', body })).json();
  }

  await server.waitUntil(() => identityOf('').then(() => true));
  const clientConfig = { endpoint: url, region: AWS_REGION, credentials: AWS_CREDENTIALS };
  return {
    url,
    /** For a child process, and for an SDK client. */
    env: { AWS_ENDPOINT_URL: url },
    clientConfig,
    identityOf,
    describeAs,
    /** Returns its ARN. */
    async addCluster(name: string, cluster: EksCluster, { tags, ...whereabouts }: Whereabouts = {}) {
      const eks = new EKSClient({ ...clientConfig, ...whereabouts });
      const roleArn = 'arn:aws:iam::123456789012:role/cluster';
      const made = await eks.send(new CreateClusterCommand({ name, tags, roleArn, resourcesVpcConfig: {} }));
      eks.destroy();
      const arn = String(made.cluster?.arn);
      await describeAs(arn, cluster);
      return arn;
    },
    /** Forgets every resource. */
    reset: async () => void (await (await fetch(`${url}/moto-api/reset`, { method: 'POST' })).text()),
    stop: server.stop,
  };
}
