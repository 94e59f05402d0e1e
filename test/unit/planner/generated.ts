import fc from 'fast-check';
import { ago, budget, node, profile, workload } from '../../support/objects.ts';
import { avoiding, HOST, MINUTE, preferring, requiring, spreadOver, ZONE } from '../../support/planning.ts';

const rarely = (value) => fc.integer({ min: 0, max: 6 }).map((roll) => (roll === 6 ? value : undefined));

const nodes = fc
  .array(
    fc.record({
      cpu: fc.constantFrom('1', '2', '4'),
      pods: fc.constantFrom(4, 10, 110),
      zone: fc.constantFrom('a', 'b', 'c'),
      labels: fc.record({ pool: fc.constantFrom('x', 'y') }),
      taints: rarely(['k']),
      cordoned: rarely(true),
    }),
    { minLength: 2, maxLength: 7 },
  )
  .map((all) => all.map((options, at) => node(`n${at}`, options)));

/** Only where room is plenty does a move off a tainted node wait for a better landing. */
const roomyNodes = fc
  .array(fc.record({ cpu: fc.constantFrom('16', '32'), zone: fc.constantFrom('a', 'b') }), {
    minLength: 4,
    maxLength: 4,
  })
  .map((all) =>
    all.map((options, at) => node(`n${at}`, { ...options, memory: '64Gi', taints: at === 0 ? ['k'] : [] })),
  );

const SPECS = [
  () => ({}),
  (name) => avoiding(name),
  () => avoiding('w0', ZONE),
  (name) => ({ topologySpreadConstraints: [spreadOver(ZONE, name)] }),
  (name) => ({ topologySpreadConstraints: [spreadOver(ZONE, name), spreadOver(HOST, name)] }),
  () => requiring('pool', 'x'),
  () => preferring('pool', 'y'),
];

/** Each of these makes a pod one that must never be evicted. */
const PROTECTED = [
  { kind: 'DaemonSet' },
  { annotations: { 'kubernetes.io/config.mirror': 'x' } },
  { annotations: { 'karpenter.sh/do-not-disrupt': 'true' } },
  { metadata: { deletionTimestamp: ago(0) } },
  { spec: { priority: 2e9 } },
  { spec: { volumes: [{ name: 'v', emptyDir: {} }] } },
];

const workloads = fc.array(
  fc.record({
    homes: fc.array(fc.nat(3), { minLength: 1, maxLength: 8 }),
    namespace: fc.constantFrom('default', 'shop'),
    cpu: fc.constantFrom('100m', '300m', '700m'),
    specOf: fc.constantFrom(...SPECS),
    state: fc.constantFrom({}, {}, {}, { created: ago(MINUTE) }, { restarts: 9 }, { ready: false }),
    protection: fc.oneof(
      { weight: 4, arbitrary: fc.constant(undefined) },
      { weight: 1, arbitrary: fc.constantFrom(...PROTECTED) },
    ),
    allowed: fc.option(fc.nat(2), { freq: 2, nil: undefined }),
    waiting: rarely(true),
  }),
  { minLength: 1, maxLength: 8, size: 'max' },
);

/** Protected pods have names that start with `safe`. */
const clustersOn = (someNodes) =>
  fc.tuple(someNodes, workloads).map(([all, described]) => [
    ...all,
    ...described.flatMap(({ homes, namespace, cpu, specOf, state, protection, allowed, waiting }, at) => {
      const name = `${protection ? 'safe' : 'w'}${at}`;
      const on = [...homes.map((home) => `n${home % all.length}`), ...(waiting ? [undefined] : [])];
      const options = { namespace, cpu, ...state, ...protection, spec: { ...specOf(name), ...protection?.spec } };
      const budgets = allowed === undefined ? [] : [budget(name, { namespace, allowed, pods: homes.length + 2 })];
      return [...workload(name, on, options), ...budgets];
    }),
  ]);

const affinityTypes = ['required', 'preferred'].map((kind) => `${kind}DuringSchedulingIgnoredDuringExecution`);

const STRATEGIES = Object.entries({
  PodLifeTime: { maxPodLifeTimeSeconds: 3600, namespaces: { include: ['shop'] } },
  RemovePodsHavingTooManyRestarts: { podRestartThreshold: 5 },
  RemovePodsViolatingNodeTaints: {},
  RemovePodsViolatingNodeAffinity: { nodeAffinityType: affinityTypes },
  RemovePodsViolatingInterPodAntiAffinity: {},
  RemoveDuplicates: {},
  RemovePodsViolatingTopologySpreadConstraint: {},
  LowNodeUtilization: { thresholds: { cpu: 30 }, targetThresholds: { cpu: 60 } },
  HighNodeUtilization: { thresholds: { cpu: 40 } },
});

const profilesWith = (always) =>
  fc
    .array(fc.tuple(fc.shuffledSubarray(STRATEGIES, { minLength: 1 }), fc.boolean(), rarely('pool=x')), {
      minLength: 1,
      maxLength: 2,
    })
    .map((all) =>
      all.map(([chosen, nodeFit, nodeSelector], at) =>
        profile(`p${at}`, { DefaultEvictor: { nodeFit }, ...Object.fromEntries(chosen), ...always }, { nodeSelector }),
      ),
    );

const limit = fc.option(fc.nat(4), { freq: 2, nil: undefined }).chain((most) => fc.constantFrom(most, undefined));

const policiesWith = (always) =>
  fc.record({
    profiles: profilesWith(always),
    top: fc.record({
      maxNoOfPodsToEvictTotal: limit,
      maxNoOfPodsToEvictPerNode: limit,
      maxNoOfPodsToEvictPerNamespace: limit,
    }),
  });

/** Its spread replaces the scheduler's own, so a replacement may well land beside its sibling. */
const pairs = fc.array(fc.integer({ min: 1, max: 3 }), { minLength: 2, maxLength: 4 }).map((homes) =>
  homes.flatMap((home, at) =>
    workload(`pair${at}`, ['n0', `n${home}`], {
      cpu: '100m',
      spec: { topologySpreadConstraints: [spreadOver(ZONE, `pair${at}`, { maxSkew: 3 })] },
    }),
  ),
);

const roomyClusters = fc.tuple(clustersOn(roomyNodes), pairs).map((parts) => parts.flat());

/** A cluster's objects and a policy. */
export const scenarios = fc.oneof(
  fc.tuple(clustersOn(nodes), policiesWith({})),
  fc.tuple(roomyClusters, policiesWith({ RemovePodsViolatingNodeTaints: {}, RemoveDuplicates: {} })),
);
