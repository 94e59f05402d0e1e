import { describe, expect, it } from 'vitest';
import { hasControlPlane, useControlPlane } from '../../support/index.ts';
import { budget, deployment, node, pod, policy, statefulSet, workload } from '../../support/objects.ts';
import { HOUR, MINUTE } from '../../support/planning.ts';
import { passAndSettle, passUntilQuiet, settle } from './passes.ts';

describe.skipIf(!hasControlPlane())('over several passes', () => {
  const plane = useControlPlane();

  it('recycling by age replaces every old pod, and never takes a workload wholly down', async () => {
    const sizes = { 'Deployment/pair': 2, 'Deployment/web': 8, 'StatefulSet/db': 3, 'Deployment/guarded': 4 };
    const controllers = Object.entries(sizes).map(([label, replicas]) => {
      const [kind, name] = label.split('/');
      return (kind === 'Deployment' ? deployment : statefulSet)(name, { replicas });
    });
    await plane.create(node('a'), node('b'), controllers, budget('guarded', { maxUnavailable: 2 }));
    await plane.startAll();
    await settle(plane, 17);
    const old = await plane.admin.list('Pod');
    await plane.backdate(old, 48 * HOUR);

    const reports = await passUntilQuiet(plane, policy({ PodLifeTime: { maxPodLifeTimeSeconds: 86_400 } }), 17, 10);

    const evicted = reports.flatMap(({ evictions }) => evictions.map(({ name }) => name));
    expect(evicted.sort()).toEqual(old.map(({ metadata }) => metadata.name).sort());
    const uids = (await plane.admin.list('Pod')).map(({ metadata }) => metadata.uid);
    expect(old.filter(({ metadata }) => uids.includes(metadata.uid))).toEqual([]);
    // Each pass starts with every pod Ready, so what it evicts is the most that was down at once.
    const mostDown = (label) =>
      Math.max(...reports.map(({ evictions }) => evictions.filter((entry) => entry.workload === label).length));
    expect(Object.keys(sizes).map(mostDown)).toEqual([1, 2, 1, 2]);
  });

  it('a pod that the scheduler keeps sending back is evicted less and less often', async () => {
    const ballast = pod('ballast', { node: 'hot', cpu: '2', memory: '8Gi' });
    await plane.create(node('hot'), node('cold'), ballast, workload('web', ['hot'], { cpu: '1', memory: '4Gi' }));
    // The scheduler packs, and nothing tells the policy so.
    await Promise.all([
      plane.startScheduler({ scoring: 'MostAllocated' }),
      plane.startControllers(),
      plane.startKubelet(),
    ]);
    const text = policy(
      { LowNodeUtilization: { thresholds: { cpu: 20 }, targetThresholds: { cpu: 60 } } },
      { safeguards: { backOff: { initial: '10m' } } },
    );

    const startMs = Date.now() + HOUR;
    const reports = [];
    for (let tick = 0; tick < 12; tick++) {
      const nowMs = startMs + tick * 10 * MINUTE;
      const report = await passAndSettle(plane, text, 2, nowMs);
      reports.push(report);
      // The replacement must be as young as the passes' clock says.
      const replacements =
        report.evictions.length > 0 ? await plane.admin.list('Pod', { labelSelector: 'app=web' }) : [];
      await plane.backdate(replacements, Date.now() - nowMs - MINUTE);
    }

    expect(reports.flatMap(({ evictions }, tick) => (evictions.length > 0 ? [tick] : []))).toEqual([0, 2, 5, 10]);
    expect(reports[11].findings).toMatchObject([
      {
        key: 'EvictionBackOff',
        message: expect.stringContaining('came back to the same place (4 failed moves in a row)'),
      },
    ]);
    expect(reports[11].held.map(({ code }) => code)).toContain('BackingOff');
  });
});
