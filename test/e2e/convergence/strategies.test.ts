import { beforeAll, describe, expect, it } from 'vitest';
import { hasControlPlane, useControlPlane } from '../../support/index.ts';
import { node, pod, policy, profile, workload } from '../../support/objects.ts';
import { avoiding, preferring, requiring, spreadOver, times, ZONE } from '../../support/planning.ts';
import { passUntilQuiet } from './passes.ts';

const QUARTER = { cpu: '1', memory: '4Gi' };
const affinity = (kind) => ({
  RemovePodsViolatingNodeAffinity: { nodeAffinityType: [`${kind}DuringSchedulingIgnoredDuringExecution`] },
});

/**
 * Each drift has a pool of nodes a, b and c, one per zone, and a profile of its own, so that they share the passes.
 * `on` says where the workload's pods start, and `after` where they must end.
 */
const DRIFTS = [
  {
    pool: 'taints',
    plugins: { RemovePodsViolatingNodeTaints: {} },
    a: { taints: ['k'] },
    on: 'aa',
    after: /^[bc]{2}$/,
  },
  { pool: 'required', plugins: affinity('required'), spec: requiring(ZONE, 'c'), on: 'abc', after: /^ccc$/ },
  { pool: 'preferred', plugins: affinity('preferred'), spec: preferring(ZONE, 'b'), on: 'ac', after: /^bb$/ },
  {
    pool: 'apart',
    plugins: { RemovePodsViolatingInterPodAntiAffinity: {} },
    spec: avoiding('apart'),
    on: 'aaa',
    after: /^abc$/,
  },
  { pool: 'duplicates', plugins: { RemoveDuplicates: {} }, on: 'aaaaab', after: /^aabbcc$/ },
  {
    pool: 'spread',
    plugins: { RemovePodsViolatingTopologySpreadConstraint: {} },
    spec: { topologySpreadConstraints: [spreadOver(ZONE, 'spread')] },
    on: 'aaaabb',
    after: /^aabbcc$/,
  },
  {
    pool: 'hot',
    plugins: { LowNodeUtilization: { thresholds: { cpu: 20 }, targetThresholds: { cpu: 50 } } },
    options: QUARTER,
    on: 'aaaa',
    after: /^aabc$/,
  },
  {
    pool: 'restarts',
    plugins: { RemovePodsHavingTooManyRestarts: { podRestartThreshold: 5 } },
    options: { restarts: 9 },
    on: 'ab',
    after: /^[abc]{2}$/,
    replaced: ['restarts-0', 'restarts-1'],
  },
];

const objectsOf = ({ pool, a, spec, options, on }) => [
  ...['a', 'b', 'c'].map((zone) => node(`${pool}-${zone}`, { zone, labels: { pool }, ...(zone === 'a' && a) })),
  ...workload(
    pool,
    [...on].map((zone) => `${pool}-${zone}`),
    { ...options, spec: { nodeSelector: { pool }, ...spec } },
  ),
];

const zonesOf = async (plane, app) =>
  Object.values(await plane.placements(`app=${app}`))
    .map((name) => name.at(-1))
    .sort()
    .join('');

describe.skipIf(!hasControlPlane())('with the real scheduler, a few passes repair', () => {
  const plane = useControlPlane({ resetBeforeEach: false });
  let reports = [];
  const evictedBy = (name) => reports.flatMap(({ evictions }) => evictions.filter(({ profile }) => profile === name));

  beforeAll(async () => {
    const failed = pod('failed', { node: 'hot-b', phase: 'Failed' });
    await plane.create(...DRIFTS.map(objectsOf), failed);
    await plane.startAll();
    const cleanUp = { DefaultEvictor: { evictFailedBarePods: true }, RemoveFailedPods: { minPodLifetimeSeconds: 0 } };
    const profiles = DRIFTS.map(({ pool, plugins }) => profile(pool, plugins, { nodeSelector: `pool=${pool}` }));
    const running = DRIFTS.map(({ on }) => on).join('').length;
    reports = await passUntilQuiet(plane, policy([profile('failed', cleanUp), ...profiles]), running, 6);
  });

  it.each(DRIFTS)('$pool', async ({ pool, after, replaced = expect.arrayContaining([`${pool}-0`]) }) => {
    expect(await zonesOf(plane, pool)).toMatch(after);
    expect(evictedBy(pool).map(({ name }) => name)).toEqual(replaced);
  });

  it('failed pods', async () => {
    expect(evictedBy('failed')).toMatchObject([{ name: 'failed', strategy: 'RemoveFailedPods' }]);
    expect(await plane.admin.get('Pod/default/failed')).toBeUndefined();
  });

  it('and the pass after that has nothing to evict, hold or back off from', () => {
    expect(reports.at(-1)).toMatchObject({ status: 'completed', evictions: [], held: [], findings: [] });
  });
});

describe.skipIf(!hasControlPlane())('HighNodeUtilization', () => {
  const plane = useControlPlane();

  it('empties the sparse nodes with a scheduler that packs, and then rests', async () => {
    const small = { cpu: '400m', memory: '1600Mi' };
    const nodes = ['a', 'b', 'c'].map((name) => node(name));
    await plane.create(
      nodes,
      workload('x', ['a'], small),
      workload('y', ['b'], small),
      workload('big', times(2, 'c'), QUARTER),
    );
    await Promise.all([
      plane.startScheduler({ scoring: 'MostAllocated' }),
      plane.startControllers(),
      plane.startKubelet(),
    ]);
    const scheduler = { scoringStrategy: { type: 'MostAllocated' } };
    const reports = await passUntilQuiet(
      plane,
      policy({ HighNodeUtilization: { thresholds: { cpu: 20 } } }, { scheduler }),
      4,
      4,
    );
    expect(reports.map(({ evictions }) => evictions.map(({ name }) => name))).toEqual([['x-0', 'y-0'], []]);
    expect(Object.values(await plane.placements())).toEqual(times(4, 'c'));
  });
});
