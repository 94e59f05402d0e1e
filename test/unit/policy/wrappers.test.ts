import { describe, expect, it } from 'vitest';
import { parse, stringify } from 'yaml';
import { errorOf, HEADER, inConfigMap, indent, load, sample } from './samples.ts';

const policy = sample({ top: { maxNoOfPodsToEvictTotal: 7 }, evictor: { minReplicas: 3 } });
const body = policy.replace(HEADER, '');
const values = `kind: CronJob\nschedule: "*/2 * * * *"\nnodeSelector: {role: system}\ndeschedulerPolicy:\n${indent(body, 2)}`;
const others = `kind: KubeSchedulerConfiguration
profiles: [{schedulerName: default-scheduler}]
---
kind: ConfigMap
metadata: {name: other}
data: {policy.yaml: "{ not: [yaml"}
---
`;

describe('a policy', () => {
  it.each([
    ['as JSON', JSON.stringify(parse(policy))],
    ['in its ConfigMap', inConfigMap(policy)],
    ['in a ConfigMap under another key', inConfigMap(policy).replace('policy.yaml', 'rules')],
    ['in a ConfigMap as JSON', JSON.stringify(parse(inConfigMap(policy)))],
    ['in a List', stringify({ kind: 'List', items: [parse(inConfigMap(policy))] })],
    ['among other documents', others + policy],
    ['in its ConfigMap among other documents', others + inConfigMap(policy)],
    ['in Helm values', values],
    ['in a HelmRelease', `kind: HelmRelease\nspec:\n  values:\n${indent(values, 4)}`],
  ])('is the same %s', (_, text) => {
    const { profiles, ...rest } = load(text);
    expect(rest).toMatchObject({ limits: { total: 7 }, warnings: [] });
    expect(profiles).toMatchObject([
      { name: 'main', nodeSelector: [], evictor: { minReplicas: 3 }, strategies: [{ name: 'PodLifeTime' }] },
    ]);
  });

  it.each([
    ['a ConfigMap', others + inConfigMap(`${policy}typo: 1\n`)],
    ['Helm values', `${values}  typo: 1\n`],
  ])("in %s has its errors at the file's own lines", (_, text) => {
    const line = text.split('\n').findIndex((each) => each.includes('typo')) + 1;
    expect(errorOf(text)).toContain(`policy.yaml line ${line}: unknown key "typo"`);
  });

  it.each([
    [`${HEADER}---\n${HEADER}`, 'line 4: a second policy starts here, after the one on line 1'],
    [`${HEADER}---\n${inConfigMap(HEADER)}`, 'line 9: a second policy starts here'],
    [`${HEADER}---\nmaxNoOfPodsToEvictTotal: 1`, 'line 4: a second policy starts here'],
    ['kind: Deployment\n---\nkind: Service', 'no policy is here, only "Deployment" and "Service"'],
    ['just words', 'no policy is here. Give a DeschedulerPolicy'],
    [inConfigMap(`${HEADER}profiles:\n\t- name: a\n`), 'line 9: a tab is used to indent'],
    [values.replace('main', '"{{ .Release.Name }}"'), 'profiles[0].name holds a Helm template'],
    [`deschedulerPolicyAPIVersion: descheduler/v2\n${values}`, 'line 1: deschedulerPolicyAPIVersion must be'],
  ])('is refused when it is unclear: %#', (text, message) => {
    expect(errorOf(text)).toContain(message);
  });
});

describe('a v1alpha1 policy', () => {
  const old = `apiVersion: descheduler/v1alpha1
kind: DeschedulerPolicy
maxNoOfPodsToEvictPerNode: 4
evictLocalStoragePods: true
strategies:
  RemoveDuplicates: {enabled: false}
  RemovePodsViolatingNodeTaints: {enabled: true}
  RemovePodsViolatingTopologySpreadConstraint:
    enabled: true
    params: {includeSoftConstraints: true, labelSelector: {matchLabels: {tier: web}}}
  LowNodeUtilization:
    enabled: true
    params:
      namespaces: {exclude: [db]}
      nodeResourceUtilizationThresholds: {thresholds: {cpu: 20}, targetThresholds: {cpu: 50}}
  PodLifeTime:
    enabled: true
    params:
      nodeFit: true
      thresholdPriority: 1000
      podLifeTime: {maxPodLifeTimeSeconds: 600, podStatusPhases: [Pending]}
`;
  const equivalentOf = (text: string) => errorOf(text).split('equivalent:\n\n')[1] ?? '';

  it('is refused with an equivalent that loads', () => {
    expect(errorOf(old)).toContain('policy.yaml line 1: this is a v1alpha1 policy');
    expect(load(equivalentOf(old))).toMatchObject({ limits: { perNode: 4 }, warnings: [], hints: [] });
    expect(parse(equivalentOf(old)).profiles).toEqual([
      {
        name: 'default',
        pluginConfig: [
          { name: 'DefaultEvictor', args: { evictLocalStoragePods: true } },
          { name: 'RemovePodsViolatingNodeTaints' },
          {
            name: 'RemovePodsViolatingTopologySpreadConstraint',
            args: { constraints: ['DoNotSchedule', 'ScheduleAnyway'], labelSelector: { matchLabels: { tier: 'web' } } },
          },
          {
            name: 'LowNodeUtilization',
            args: { thresholds: { cpu: 20 }, targetThresholds: { cpu: 50 }, evictableNamespaces: { exclude: ['db'] } },
          },
        ],
        plugins: {
          deschedule: { enabled: ['RemovePodsViolatingNodeTaints'] },
          balance: { enabled: ['RemovePodsViolatingTopologySpreadConstraint', 'LowNodeUtilization'] },
        },
      },
      {
        name: 'PodLifeTime',
        pluginConfig: [
          {
            name: 'DefaultEvictor',
            args: { evictLocalStoragePods: true, nodeFit: true, priorityThreshold: { value: 1000 } },
          },
          { name: 'PodLifeTime', args: { maxPodLifeTimeSeconds: 600, states: ['Pending'] } },
        ],
        plugins: { deschedule: { enabled: ['PodLifeTime'] } },
      },
    ]);
  });

  it('keeps both podStatusPhases and states, which were added together', () => {
    const both = old.replace('podStatusPhases: [Pending]', 'podStatusPhases: [Pending], states: [PodInitializing]');
    expect(parse(equivalentOf(both)).profiles[1].pluginConfig[1].args.states).toEqual(['Pending', 'PodInitializing']);
  });

  it.each([
    ['in a ConfigMap', inConfigMap(old)],
    ['in Helm values', `deschedulerPolicy:\n${indent(old.replace(/^(apiVersion|kind).*\n/gm, ''), 2)}`],
    ['under the new version', old.replace('v1alpha1', 'v1alpha2')],
  ])('is recognised %s', (_, text) => {
    expect(equivalentOf(text)).toBe(equivalentOf(old));
  });
});
