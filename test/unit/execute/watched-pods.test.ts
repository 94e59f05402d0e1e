import type { ServerResponse } from 'node:http';
import { expect, it, onTestFinished, vi } from 'vitest';
import { Mirror } from '../../../functions/execute/mirror.ts';
import { PODS } from '../../../functions/kube/kinds.ts';
import { inSession } from '../../../functions/load/session.ts';
import { serve } from '../../support/network.ts';
import { node, pod } from '../../support/objects.ts';
import { modelOf } from './moves.ts';

const web = (options = {}) => pod('web', { node: 'a', ...options, metadata: { uid: 'web', ...options.metadata } });

/** The mirror of a cluster with these pods, once its watch has brought the events. */
async function mirrorAfter(pods: unknown[], events: [type: string, object: unknown][]) {
  const last = pod('last', { metadata: { uid: 'last' } });
  const lines = [...events, ['ADDED', last]].map(([type, object]) => `${JSON.stringify({ type, object })}\n`);
  const server = await serve((_, response: ServerResponse) => {
    response.writeHead(200, { 'content-type': 'application/json' }).write(lines.join(''));
  });
  onTestFinished(server.stop);
  const connection = { name: 'test', server: server.url, tls: {}, headers: async () => ({}) };
  return inSession({ connection }, {}, async (session) => {
    session.listed.set(PODS, { version: '1', atMs: performance.now() });
    const mirror = new Mirror(session, modelOf(node('a'), pods));
    await mirror.catchUp([[PODS, {}]]);
    await vi.waitFor(() => expect(mirror.pods.get('last')).toBeDefined());
    mirror.close();
    return mirror;
  });
}

const changesIn = (mirror: Mirror) => mirror.changes.takeUntold().map(({ kind, pod }) => `${pod.name} ${kind}`);

it('a placed pod takes on its new labels, annotations, owner and status', async () => {
  const spec = { initContainers: [{ name: 'proxy', image: 'proxy:1', restartPolicy: 'Always' }] };
  const fixed = { spec, claims: ['data'], cpu: '250m' };
  const changed = web({
    ...fixed,
    ready: false,
    restarts: 3,
    labels: { tier: 'quarantine' },
    metadata: {
      annotations: { 'karpenter.sh/do-not-disrupt': 'true' },
      ownerReferences: [{ apiVersion: 'apps/v1', kind: 'ReplicaSet', name: 'web-2', uid: 'web-2', controller: true }],
    },
    status: { initContainerStatuses: [{ name: 'proxy', state: { waiting: { reason: 'CrashLoopBackOff' } } }] },
  });
  const mirror = await mirrorAfter([web({ ...fixed, labels: { tier: 'front' } })], [['MODIFIED', changed]]);
  expect(mirror.pods.get('web')).toEqual(modelOf(changed).pods[0]);
  expect(mirror.pods.get('web').containers).toContainEqual(
    expect.objectContaining({ sidecar: true, waitingReason: 'CrashLoopBackOff' }),
  );
  expect(mirror.pods.newUnder('web-2').map(({ name }) => name)).toEqual(['web']);
});

it('a pod that loses its last label has none', async () => {
  const mirror = await mirrorAfter([web({ labels: { tier: 'front' } })], [['MODIFIED', web()]]);
  expect([...mirror.pods.get('web').labels]).toEqual([]);
});

it('a placed pod keeps the requests that the ledger counted', async () => {
  const mirror = await mirrorAfter([web({ cpu: '1' })], [['MODIFIED', web({ cpu: '2' })]]);
  expect(mirror.pods.get('web').spec.requests.get('cpu')).toBe(1000);
});

it('a terminating pod still turns unready', async () => {
  const ending = web({ ready: false, metadata: { deletionTimestamp: '2026-01-01T00:00:00Z' } });
  const mirror = await mirrorAfter([web()], [['MODIFIED', ending]]);
  expect(mirror.pods.get('web')).toMatchObject({ terminating: true, ready: false });
});

it('a pod arrives with the requests that it has when it is placed', async () => {
  const mirror = await mirrorAfter([web({ node: undefined, cpu: '1' })], [['MODIFIED', web({ cpu: '2' })]]);
  expect(changesIn(mirror)).toEqual(['web left', 'web arrived']);
  expect(mirror.changes.arrivalsOn('a', 0).map(({ spec }) => spec.requests.get('cpu'))).toEqual([2000]);
});

it.each([
  ['is terminating', 'MODIFIED', web({ metadata: { deletionTimestamp: '2026-01-01T00:00:00Z' } }), true],
  ['is deleted at once', 'DELETED', web(), undefined],
  ['has failed', 'MODIFIED', web({ phase: 'Failed' }), false],
])('a pod that %s has left', async (_, type, object, terminating) => {
  const mirror = await mirrorAfter([web()], [[type, object]]);
  expect(changesIn(mirror)).toEqual(['web left']);
  expect(mirror.pods.serves('web')).toBe(false);
  expect(mirror.pods.get('web')?.terminating).toBe(terminating);
});
