import { describe, expect, it } from 'vitest';
import { ago, namespace, node, pod, profile, workload } from '../../support/objects.ts';
import { avoiding, HOST, planOf, preferring, requiring, ZONE } from '../../support/planning.ts';

describe('RemovePodsViolatingNodeTaints', () => {
  const cluster = [
    node('clean'),
    ...[
      ['hard', 'gpu=yes'],
      ['other', 'spot'],
      ['soft', 'old:PreferNoSchedule'],
      ['execute', 'gone:NoExecute'],
      ['packing', 'eks-descheduler/packing=1:PreferNoSchedule'],
    ].map(([name, taint]) => [node(name, { taints: [taint] }), workload(name, [name])]),
    workload('tolerant', ['hard'], { spec: { tolerations: [{ operator: 'Exists' }] } }),
  ];

  it.each([
    [{}, ['hard-0', 'other-0']],
    [{ includePreferNoSchedule: true }, ['hard-0', 'other-0', 'soft-0']],
    [{ excludedTaints: ['gpu=yes'] }, ['other-0']],
    [{ excludedTaints: ['gpu=no'] }, ['hard-0', 'other-0']],
    [{ includedTaints: ['gpu'] }, ['hard-0']],
    [{ includedTaints: [] }, []],
  ])('with %j moves %j', (args, evicted) => {
    const plan = planOf(cluster, { RemovePodsViolatingNodeTaints: args });
    expect(plan.moves).toEqual(Object.fromEntries(evicted.map((name) => [name, 'clean'])));
  });

  it("does not hold Fargate's own taint against its pod", () => {
    const key = 'eks.amazonaws.com/compute-type';
    const fargate = node('fargate', { labels: { [key]: 'fargate' }, taints: [`${key}=fargate`] });
    const plan = planOf([node('b'), fargate, workload('web', ['fargate'])], { RemovePodsViolatingNodeTaints: {} });
    expect(plan).toMatchObject({ evicted: [], held: [] });
  });

  it('does not move a pod from one softly tainted node to another', () => {
    const taints = ['old:PreferNoSchedule'];
    const objects = [node('a', { taints }), node('b', { taints }), workload('web', ['a'])];
    const plan = planOf(objects, { RemovePodsViolatingNodeTaints: { includePreferNoSchedule: true } });
    expect(plan.codes).toEqual({ 'web-0': 'NoBenefit' });
  });
});

describe('RemovePodsViolatingNodeAffinity', () => {
  const checking = (kind) => ({
    RemovePodsViolatingNodeAffinity: { nodeAffinityType: [`${kind}DuringSchedulingIgnoredDuringExecution`] },
  });
  const fast = (options = {}) => node('fast', { labels: { disk: 'ssd' }, ...options });

  it('moves a pod whose required affinity is broken, but not one with only a node selector', () => {
    const pods = [
      workload('db', ['slow'], { spec: requiring('disk', 'ssd') }),
      workload('web', ['slow'], { spec: { nodeSelector: { disk: 'ssd' } } }),
    ];
    expect(planOf([node('slow'), fast(), pods], checking('required')).moves).toEqual({ 'db-0': 'fast' });
  });

  it('asks for a node that fits even without safeguards', () => {
    const objects = [node('slow'), fast({ cpu: '50m' }), workload('db', ['slow'], { spec: requiring('disk', 'ssd') })];
    expect(planOf(objects, checking('required'), { safeguards: false }).codes).toEqual({ 'db-0': 'NoFit' });
  });

  it('moves only as many pods as the preferred node can take', () => {
    const pods = ['x', 'y'].map((name) => workload(name, ['slow'], { spec: preferring('disk', 'ssd') }));
    const plan = planOf([node('slow'), node('spare'), fast({ pods: 1 }), pods], checking('preferred'));
    expect(plan.moves).toEqual({ 'x-0': 'fast' });
    expect(plan.details).toEqual({
      'y-0': 'it fits 0/3 nodes: 1 is its own, 1 is no more preferred, 1 has no free pod slot',
    });
  });

  it('proposes nothing for a preferred node that the pod can never use', () => {
    const objects = [
      node('slow'),
      fast({ taints: ['k'] }),
      workload('x', ['slow'], { spec: preferring('disk', 'ssd') }),
    ];
    expect(planOf(objects, checking('preferred'))).toMatchObject({ evicted: [], held: [] });
  });
});

describe('RemovePodsViolatingInterPodAntiAffinity', () => {
  const plugins = { RemovePodsViolatingInterPodAntiAffinity: {} };
  const nodes = [node('a1', { zone: 'a' }), node('a2', { zone: 'a' }), node('b1', { zone: 'b' })];

  it('evicts the less important of a pair, across the whole domain', () => {
    const pods = [
      workload('x', ['a1'], { spec: { ...avoiding('y', ZONE), priority: 9 } }),
      workload('y', ['a2'], { spec: { ...avoiding('x', ZONE), priority: 1 } }),
    ];
    expect(planOf([nodes, pods], plugins).evictions).toMatchObject([
      { name: 'y-0', destination: 'b1', reason: `its anti-affinity forbids sharing ${ZONE}=a with default/x-0` },
    ]);
  });

  it('sees a rival on a node that the profile does not select', () => {
    const pods = [workload('x', ['a1'], { spec: avoiding('y', ZONE) }), workload('y', ['a2'])];
    expect(planOf([nodes, pods], [profile('p', plugins, { nodeSelector: `${HOST}=a1` })]).evicted).toEqual(['x-0']);
  });

  it('follows namespaceSelector to a rival of the same name', () => {
    const spec = avoiding('x', HOST, { namespaceSelector: { matchLabels: { team: 'data' } } });
    const objects = [nodes, workload('x', ['a1'], { spec }), workload('x', ['a1'], { namespace: 'other' })];
    expect(planOf([...objects, namespace('other')], plugins).evicted).toEqual([]);
    expect(planOf([...objects, namespace('other', { labels: { team: 'data' } })], plugins).evictions).toMatchObject([
      { namespace: 'default', name: 'x-0' },
    ]);
  });

  it('ignores a rival that is leaving, and a node without the topology key', () => {
    const leaving = pod('y', { node: 'a1', labels: { app: 'y' }, metadata: { deletionTimestamp: ago(0) } });
    const pods = [
      workload('x', ['a1'], { spec: avoiding('y') }),
      workload('z', ['a2', 'a2'], { spec: avoiding('z', 'rack') }),
    ];
    expect(planOf([nodes, leaving, pods], plugins)).toMatchObject({ evicted: [], held: [] });
  });
});
