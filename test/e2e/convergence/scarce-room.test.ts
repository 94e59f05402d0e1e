import { describe, expect, it } from 'vitest';
import { hasControlPlane, useControlPlane } from '../../support/index.ts';
import { node, pod, policy, workload } from '../../support/objects.ts';
import { planOf } from '../../support/planning.ts';
import { passAndSettle } from './passes.ts';

const ONE_CORE = { cpu: '1', memory: '4Gi' };
const plugins = { RemovePodsViolatingNodeTaints: {} };

/** The only place for `pinned` is the last vacancy on `small`, which `free` fits too. */
const objects = [
  node('leaving', { taints: ['k'] }),
  node('small', { cpu: '2', memory: '8Gi', labels: { pool: 'x' } }),
  node('large'),
  pod('ballast', { node: 'small', ...ONE_CORE }),
  workload('free', ['leaving'], ONE_CORE),
  workload('pinned', ['leaving'], { ...ONE_CORE, spec: { nodeSelector: { pool: 'x' } } }),
];

describe.skipIf(!hasControlPlane())('where room is scarce', () => {
  const plane = useControlPlane();

  it('a pass sees that a replacement took an unexpected node, and leaves no pod Pending', async () => {
    expect(planOf(objects, plugins).moves).toEqual({ 'free-0': 'large', 'pinned-0': 'small' });
    await plane.create(...objects);
    await Promise.all([
      plane.startScheduler({ scoring: 'MostAllocated' }),
      plane.startControllers(),
      plane.startKubelet(),
    ]);

    const report = await passAndSettle(plane, policy(plugins), 3);

    expect(report).toMatchObject({
      evictions: [{ name: 'free-0' }],
      held: [{ code: 'NoRoom', examples: [{ name: 'pinned-0' }] }],
    });
    expect(Object.values(await plane.placements('app=free'))).toEqual(['small']);
  });
});
