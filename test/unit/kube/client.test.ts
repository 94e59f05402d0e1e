import { randomBytes } from 'node:crypto';
import type { RequestListener } from 'node:http';
import { gzipSync } from 'node:zlib';
import { describe, expect, it, onTestFinished } from 'vitest';
import { ApiClient } from '../../../functions/kube/client.ts';
import { RateLimit } from '../../../functions/kube/http/rate-limit.ts';
import { TimeLimit } from '../../../functions/kube/http/time-limit.ts';
import { SURROUNDINGS } from '../../../functions/kube/kinds.ts';
import { proxiedService, sharesByNode } from '../../../functions/kube/prometheus.ts';
import { Loader } from '../../../functions/load/loader.ts';
import { inSession } from '../../../functions/load/session.ts';
import { createAuthority, LOOPBACK, serve } from '../../support/network.ts';
import { object } from '../../support/objects.ts';
import { inChunks } from './chunks.ts';

async function sourceFor(listener: RequestListener, prefix = '') {
  const server = await serve(listener);
  onTestFinished(server.stop);
  const connection = { name: 'test', server: server.url + prefix, tls: {}, headers: async () => ({}) };
  return { connection, patience: { retryMs: 1 } };
}

async function get(listener: RequestListener, prefix?: string) {
  const client = new ApiClient(await sourceFor(listener, prefix));
  return client.json({ what: 'ask', path: '/api', limit: new TimeLimit() }).finally(() => client.close());
}

describe('the client', () => {
  it("keeps the path in a server's address, as Rancher has one", async () => {
    expect(await get(({ url }, response) => response.end(JSON.stringify({ url })), '/k8s/c-1/')).toEqual({
      url: '/k8s/c-1/api',
    });
  });

  it('names the server to TLS by its host or by the name given, never by an address, and checks that name', async () => {
    const { ca, issue } = createAuthority();
    const server = await serve(({ socket }, response) => response.end(JSON.stringify({ name: socket.servername })), {
      tls: issue(),
    });
    onTestFinished(server.stop);
    function ask(host: string, servername?: string) {
      const url = `https://${host}:${server.port}`;
      const client = new ApiClient({
        connection: { name: 'test', server: url, tls: { ca, servername }, headers: async () => ({}) },
      });
      return client.json({ what: 'ask', path: '/api', limit: new TimeLimit() }).finally(() => client.close());
    }
    expect(await ask('localhost')).toEqual({ name: 'localhost' });
    expect(await ask(LOOPBACK)).toEqual({ name: false });
    expect(await ask(LOOPBACK, 'localhost')).toEqual({ name: 'localhost' });
    await expect(ask(LOOPBACK, 'other.test')).rejects.toMatchObject({ name: 'CertificateUntrusted' });
  });

  it('follows no redirect', async () => {
    const asked: unknown[] = [];
    const reply = get(({ url }, response) => {
      asked.push(url);
      response.writeHead(302, { location: '/elsewhere' }).end();
    });
    await expect(reply).rejects.toMatchObject({ name: 'RequestRefused' });
    expect(asked).toEqual(['/api']);
  });

  it('unzips a long reply that comes in small pieces', async () => {
    const text = randomBytes(600_000).toString('base64');
    const reply = await get((_, response) => {
      response.setHeader('content-encoding', 'gzip');
      for (const piece of inChunks(gzipSync(JSON.stringify({ text })), [1400])) response.write(piece);
      response.end();
    });
    expect(reply.text === text).toBe(true);
  });

  it('stops unzipping a reply at its limit', async () => {
    const bomb = gzipSync(Buffer.alloc(17 * 2 ** 20, ' '));
    const reply = get((_, response) => response.setHeader('content-encoding', 'gzip').end(bomb));
    await expect(reply).rejects.toThrow('larger than 16 MiB');
  });

  it("reads OpenShift's DeploymentConfigs, as JSON, when a ReplicationController names one", async () => {
    const config = object('apps.openshift.io/v1', 'DeploymentConfig', 'shop', { spec: { replicas: 2 } });
    const lists: Record<string, object[]> = {
      replicationcontrollers: [object('v1', 'ReplicationController', 'shop-1', {}, { owner: config })],
      deploymentconfigs: [config],
    };
    const source = await sourceFor(({ url = '', headers }, response) => {
      if (url.includes('openshift') && headers.accept !== 'application/json') response.statusCode = 406;
      response.end(JSON.stringify({ kind: 'List', items: lists[/(\w+)\?/.exec(url)?.[1] ?? ''] ?? [] }));
    });
    const { controllers } = await inSession(source, {}, (session) => new Loader(session).cluster(SURROUNDINGS));
    expect(controllers).toMatchObject([{ name: 'shop-1' }, { kind: 'DeploymentConfig', name: 'shop', replicas: 2 }]);
  });
});

describe('the rate limit', () => {
  const waits = (rate: RateLimit, ...timesMs: number[]) => timesMs.map((atMs) => rate.reserve(1e9 + atMs));

  it('allows a burst, then spaces requests, and saves up no more than one burst', () => {
    expect(waits(new RateLimit(10, 2), 0, 0, 0, 0, 200, 9000, 9000, 9000)).toEqual([0, 0, 100, 200, 100, 0, 0, 100]);
  });

  it('is off when negative', () => {
    expect(waits(new RateLimit(-1), 0, 0, 0)).toEqual([0, 0, 0]);
  });
});

describe('Prometheus', () => {
  it.each([
    ['http://prom.monitoring.svc', 'prom:80'],
    ['https://prom.monitoring.svc.cluster.local:9091/prefix', 'https:prom:9091'],
    ['https://prom.monitoring.svc.example.com', undefined],
    ['prom.monitoring.svc:9090', undefined],
  ])('at %s is the Service %s', (url, name) => {
    expect(proxiedService(url)).toEqual(name && { namespace: 'monitoring', name });
  });

  const reply = (...samples: [string, string][]) => ({
    data: {
      resultType: 'vector',
      result: samples.map(([instance, value]) => ({ metric: { instance }, value: [0, value] })),
    },
  });

  it('leaves out nodes whose value is no share, and refuses two values for one', () => {
    expect(sharesByNode(reply(['a', '0.29'], ['b', 'NaN'], ['c', '+Inf'], ['d', '1.2']))).toEqual(
      new Map([['a', 0.29]]),
    );
    expect(() => sharesByNode(reply(['a', '0.1'], ['a', '0.2']))).toThrow('several samples for a');
  });
});
