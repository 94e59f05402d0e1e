import { describe, expect, it } from 'vitest';
import { ago, node, workload } from '../../support/objects.ts';
import { HOUR, MINUTE, planOf } from '../../support/planning.ts';

const nodes = [node('a'), node('b')];
const one = (name, options = {}) => workload(name, ['a'], options);
const container = (state, fields = {}) => [{ name: 'app', restartCount: 0, state, ...fields }];

describe('PodLifeTime', () => {
  it('evicts the oldest first, and not a pod that is exactly as old as its lifetime', () => {
    const pods = [one('exact', { created: ago(HOUR) }), one('old', { created: ago(2 * HOUR) }), one('older')];
    const plan = planOf([nodes, pods], { PodLifeTime: { maxPodLifeTimeSeconds: 3600 } });
    expect(plan.evicted).toEqual(['older-0', 'old-0']);
    expect(plan.reasons['old-0']).toBe('it is 2h old, past the lifetime of 1h');
  });

  const pulling = { waiting: { reason: 'ImagePullBackOff' } };
  const varied = [
    one('well'),
    one('pulling', { phase: 'Pending', status: { containerStatuses: container(pulling) } }),
    one('init', { phase: 'Pending', status: { initContainerStatuses: container(pulling) } }),
    one('debugged', { status: { ephemeralContainerStatuses: container(pulling) } }),
    one('job', { kind: 'Job', phase: 'Failed', namespace: 'batch' }),
    one('unready', { ready: false, created: ago(5 * MINUTE) }),
  ];
  const notReady = { type: 'Ready', status: 'False' };

  it.each([
    [{ states: ['ImagePullBackOff'] }, ['pulling-0']],
    [{ states: ['ImagePullBackOff'], includingInitContainers: true }, ['init-0', 'pulling-0']],
    [{ states: ['ImagePullBackOff'], includingEphemeralContainers: true }, ['debugged-0', 'pulling-0']],
    [{ exitCodes: [1] }, ['job-0']],
    [{ states: ['Running'], conditions: [notReady] }, ['unready-0']],
    [{ states: ['Running'], conditions: [{ ...notReady, minTimeSinceLastTransitionSeconds: 301 }] }, []],
    [{ states: ['Failed', 'Pending'], ownerKinds: { include: ['Job'] } }, ['job-0']],
    [{ states: ['Failed', 'Pending'], ownerKinds: { exclude: ['Job'] } }, ['init-0', 'pulling-0']],
    [{ states: ['Failed', 'Pending'], namespaces: { exclude: ['default'] } }, ['job-0']],
    [{ states: ['Running'], labelSelector: { matchLabels: { app: 'well' } } }, ['well-0']],
  ])('with %j evicts %j', (args, evicted) => {
    expect(planOf([nodes, varied], { PodLifeTime: args }).evicted).toEqual(evicted);
  });
});

describe('RemoveFailedPods', () => {
  const pods = [
    one('running'),
    one('fresh', { phase: 'Failed', created: ago(MINUTE) }),
    one('job', { kind: 'Job', phase: 'Failed' }),
    one('shut', { phase: 'Failed', status: { reason: 'Shutdown', containerStatuses: [] } }),
  ];

  it.each([
    [{}, ['job-0', 'shut-0']],
    [{ minPodLifetimeSeconds: 0 }, ['fresh-0', 'job-0', 'shut-0']],
    [{ excludeOwnerKinds: ['Job'] }, ['shut-0']],
    [{ reasons: ['Shutdown'] }, ['shut-0']],
    [{ exitCodes: [1] }, ['job-0']],
  ])('with %j evicts %j', (args, evicted) => {
    expect(planOf([nodes, pods], { RemoveFailedPods: args }).evicted).toEqual(evicted);
  });

  it('needs no room, even with nodeFit', () => {
    const full = [node('a', { pods: 0 }), node('b', { pods: 0 })];
    const plan = planOf([full, pods], { DefaultEvictor: { nodeFit: true }, RemoveFailedPods: { reasons: ['Error'] } });
    expect(plan.evictions).toMatchObject([
      { name: 'job-0', destination: null, reason: 'it has failed, is 1d old and has the reason Error' },
    ]);
  });
});

describe('RemovePodsHavingTooManyRestarts', () => {
  const looping = container({ waiting: { reason: 'CrashLoopBackOff' } }, { restartCount: 9 });
  const pods = [
    one('few', { restarts: 4, status: { initContainerStatuses: container({}, { restartCount: 2 }) } }),
    one('five', { restarts: 5 }),
    one('looping', { ready: false, status: { containerStatuses: looping } }),
  ];

  it.each([
    [{}, ['looping-0', 'five-0']],
    [{ includingInitContainers: true }, ['looping-0', 'few-0', 'five-0']],
    [{ states: ['CrashLoopBackOff'] }, ['looping-0']],
  ])('with %j evicts %j, the most restarts first', (args, evicted) => {
    const plan = planOf([nodes, pods], { RemovePodsHavingTooManyRestarts: { podRestartThreshold: 5, ...args } });
    expect(plan.evicted).toEqual(evicted);
    expect(plan.reasons['looping-0']).toContain('has restarted 9 times, reaching the threshold of 5');
  });
});
