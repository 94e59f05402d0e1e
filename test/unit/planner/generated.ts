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
export const clusters = fc.tuple(nodes, workloads).map(([all, described]) => [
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

const profiles = fc
  .array(fc.tuple(fc.shuffledSubarray(STRATEGIES, { minLength: 1 }), fc.boolean(), rarely('pool=x')), {
    minLength: 1,
    maxLength: 2,
  })
  .map((all) =>
    all.map(([chosen, nodeFit, nodeSelector], at) =>
      profile(`p${at}`, { DefaultEvictor: { nodeFit }, ...Object.fromEntries(chosen) }, { nodeSelector }),
    ),
  );

const limit = fc.option(fc.nat(4), { freq: 2, nil: undefined }).chain((most) => fc.constantFrom(most, undefined));

export const policies = fc.record({
  profiles,
  top: fc.record({
    maxNoOfPodsToEvictTotal: limit,
    maxNoOfPodsToEvictPerNode: limit,
    maxNoOfPodsToEvictPerNamespace: limit,
  }),
});
