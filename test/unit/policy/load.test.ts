import { describe, expect, it } from 'vitest';
import { formatSelector } from '../../../functions/cluster/selector.ts';
import { selectProfiles, withoutSafeguards } from '../../../functions/policy/narrow.ts';
import { refusal } from './refusal.ts';
import { errorOf, HEADER, load, profileOf, sample } from './samples.ts';

const namesOf = (items: readonly { name: string }[] = []) => items.map(({ name }) => name);

describe('the top level', () => {
  it('has no limits, metrics or warnings unless told', () => {
    expect(load(sample())).toMatchObject({
      limits: { total: undefined, perNode: undefined, perNamespace: undefined },
      gracePeriodSeconds: undefined,
      notifyEvictionFailures: false,
      kubernetesMetrics: false,
      prometheus: undefined,
      scoring: undefined,
      warnings: [],
      hints: [],
    });
  });

  it('reads its settings, zero included', () => {
    const top = {
      maxNoOfPodsToEvictTotal: 0,
      maxNoOfPodsToEvictPerNode: '2',
      maxNoOfPodsToEvictPerNamespace: 3,
      gracePeriodSeconds: 0,
      evictionFailureEventNotification: 'yes',
    };
    expect(load(sample({ top }))).toMatchObject({
      limits: { total: 0, perNode: 2, perNamespace: 3 },
      gracePeriodSeconds: 0,
      notifyEvictionFailures: true,
    });
  });

  it.each([
    [{ type: 'MostAllocated' }, { cpu: 1, memory: 1 }],
    [
      { type: 'MostAllocated', resources: [{ name: 'cpu', weight: 3 }, { name: 'nvidia.com/gpu' }] },
      { cpu: 3, 'nvidia.com/gpu': 1 },
    ],
  ])('reads the scoring strategy %j', (scoringStrategy, weights) => {
    expect(load(sample({ top: { scheduler: { scoringStrategy } } })).scoring).toEqual({
      type: 'MostAllocated',
      weights: new Map(Object.entries(weights)),
    });
  });
});

describe('node selectors', () => {
  it.each([
    ['pool=batch,zone in (a,b)', 'pool=batch,zone in (a,b)'],
    [{ pool: 'batch', spot: true, generation: 5 }, 'generation=5,pool=batch,spot=true'],
    [{ 'node-role.kubernetes.io/worker': null }, 'node-role.kubernetes.io/worker='],
    [
      { matchLabels: { pool: 'batch' }, matchExpressions: [{ key: 'spot', operator: 'DoesNotExist' }] },
      'pool=batch,!spot',
    ],
    [{}, ''],
  ])('reads %j', (nodeSelector, expected) => {
    expect(formatSelector(profileOf({ profile: { nodeSelector } }).nodeSelector)).toBe(expected);
  });

  it("applies both the policy's and the profile's", () => {
    const { nodeSelector } = profileOf({ top: { nodeSelector: 'env=prod' }, profile: { nodeSelector: 'pool=a' } });
    expect(formatSelector(nodeSelector)).toBe('env=prod,pool=a');
  });

  it.each([
    ['pool in a', 'profiles[0].nodeSelector: "pool in a" is not a selector'],
    [['pool=a'], 'profiles[0].nodeSelector must be a selector such as'],
    [{ pool: ['a', 'b'] }, 'profiles[0].nodeSelector.pool must be text, not a list.'],
    [{ matchlabels: { pool: 'a' } }, 'Did you mean matchLabels? Case matters.'],
    [{ matchExpression: [{ key: 'a', operator: 'Exists' }] }, 'Did you mean matchExpressions?'],
    [{ matchLabels: { pool: 'a' }, zone: 'b' }, 'unknown key "zone" in profiles[0].nodeSelector'],
    [{ matchExpressions: [{ key: 'a', operator: 'in', values: ['b'] }] }, 'Did you mean In?'],
    [{ 'not a key': 'a' }, '"not a key" is not a label key'],
  ])('refuses %j', (nodeSelector, message) => {
    expect(errorOf(sample({ profile: { nodeSelector } }))).toContain(message);
  });
});

describe('errors', () => {
  it('are all reported at once, in the order of their lines', () => {
    const text = `${HEADER}maxNoOfPodsToEvictPerNod: 3
maxNoOfPodsToEvictTotal: -1
profiles:
  - name: a
    pluginConfig:
      - name: PodLifetime
      - name: RemovePodsHavingTooManyRestarts
    plugins:
      balance:
        enabled: [RemoveDuplicates]
    name: b
`;
    expect(errorOf(text).split('\n')).toEqual([
      'policy.yaml has 6 errors:',
      '  policy.yaml line 3: unknown key "maxNoOfPodsToEvictPerNod" at the top level. Did you mean maxNoOfPodsToEvictPerNode?',
      '  policy.yaml line 4: maxNoOfPodsToEvictTotal must be a whole number, 0 or more, not -1.',
      '  policy.yaml line 8: profiles[0].pluginConfig[0].name: "PodLifetime" is not a known name. Did you mean PodLifeTime? Case matters.',
      expect.stringContaining('line 9: profiles[0].pluginConfig[1].args.podRestartThreshold is missing.'),
      '  policy.yaml line 12: RemoveDuplicates is enabled but not configured. Add "- name: RemoveDuplicates" under pluginConfig.',
      '  policy.yaml line 13: duplicate key "name", also on line 6. Keep one.',
    ]);
  });

  it.each([
    [{ top: { namespaces: { exclude: ['db'] } } }, /It belongs under profiles\[\]\.pluginConfig\[\]\.args of \w+/],
    [{ evictor: { namespaces: { exclude: ['db'] } } }, /It belongs under profiles\[\]\.pluginConfig\[\]\.args of \w+/],
    [{ args: { exclude: ['db'] } }, /under \S+args\.namespaces of PodLifeTime/],
    [{ args: { nodeFit: true } }, /It belongs under \S+args of DefaultEvictor\./],
    [{ profile: { maxNoOfPodsToEvictTotal: 1 } }, /It belongs at the top level\./],
    [{ top: { dryRun: false } }, /unknown key "dryRun" at the top level\. Remove it/],
    [{ top: { profiles: { name: 'a' } } }, /profiles must be a list, not a mapping/],
    [{ evictor: { minPodAge: '1d' } }, /minPodAge must be a duration with units of h, m or s/],
    [{ profile: { pluginConfig: [{ args: {} }] } }, /name is missing\. It must be one of DefaultEvictor/],
    [{ profile: { plugins: { balance: { enabled: ['RemoveDuplicate'] } } } }, /Did you mean RemoveDuplicates\?/],
    [{ profile: { plugins: { balance: { enabled: ['DefaultEvictor'] } } } }, /DefaultEvictor is not a strategy/],
  ])('explain %j', (parts, message) => {
    expect(errorOf(sample(parts))).toMatch(message);
  });

  it('include another version or kind', () => {
    expect(errorOf(sample().replace('Descheduler', ''))).toContain('kind must be DeschedulerPolicy, not "Policy".');
    expect(errorOf(sample().replace('v1alpha2', 'v1'))).toContain('line 1: apiVersion must be descheduler/v1alpha2');
  });
});

describe('warnings', () => {
  const enabled = { enabled: ['PodLifeTime'] };
  const withPlugins = (plugins: object) => sample({ profile: { plugins } });

  it.each([
    [sample({ top: { strategies: null } }), 'unknown key "strategies" at the top level is empty, and ignored'],
    [sample({ top: { namespaces: { exclude: [] } } }), 'unknown key "namespaces" at the top level is empty'],
    [sample().replace(/^apiVersion.*\n/, ''), 'line 1: apiVersion is missing'],
    [withPlugins({ deschedule: enabled, evictor: { enabled: ['DefaultEvictor'] } }), 'evictor has no effect'],
    [withPlugins({ deschedule: enabled, sort: { enabled: ['Anything'] } }), 'sort has no effect'],
    [withPlugins({ deschedule: { ...enabled, disabled: ['PodLifeTime'] } }), 'disabled has no effect'],
    [withPlugins({ balance: enabled }), 'PodLifeTime belongs under plugins.deschedule, and runs in that phase'],
    [withPlugins({ deschedule: enabled, balance: enabled }), 'PodLifeTime belongs under plugins.deschedule'],
  ])('do not stop the strategy: %#', (text, warning) => {
    const policy = load(text);
    expect(policy.warnings).toEqual([expect.stringContaining(warning)]);
    expect(policy.profiles[0]?.strategies).toMatchObject([{ name: 'PodLifeTime', phase: 'deschedule' }]);
  });

  it.each([
    ['RemovePodsViolatingNodeTaints', { includedTaints: [] }, 'includedTaints'],
    ['RemovePodsViolatingNodeAffinity', { nodeAffinityType: ['required'] }, 'required'],
  ])("of %s carry its entry's line", (name, args, word) => {
    const profile = { pluginConfig: [{ name, args }], plugins: { deschedule: { enabled: [name] } } };
    expect(load(sample({ profile })).warnings).toEqual([expect.stringMatching(`^policy.yaml line 6: .*${word}`)]);
  });

  it('say when nothing would be evicted', () => {
    expect(load(HEADER).warnings).toEqual([expect.stringContaining('no profiles')]);
    expect(load(withPlugins({}))).toMatchObject({
      warnings: [expect.stringContaining('enables no strategy')],
      hints: [expect.stringContaining('PodLifeTime is configured but does not run')],
    });
  });

  it('are not given for what upstream allows', () => {
    const evictor = { enabled: ['DefaultEvictor'] };
    const plugins = { deschedule: enabled, balance: null, filter: evictor, preevictionfilter: evictor };
    const args = { kind: 'PodLifeTimeArgs', apiVersion: 'descheduler/v1alpha2', states: null };
    expect(load(sample({ profile: { plugins }, args }).replace(/^kind.*\n/m, '')).warnings).toEqual([]);
  });
});

describe('profiles', () => {
  const three = load(`${HEADER}profiles: [{name: web}, {}, {name: batch}]`);

  it('run a strategy as often as it is enabled', () => {
    const { strategies } = profileOf({
      profile: { plugins: { deschedule: { enabled: ['PodLifeTime', 'PodLifeTime'] } } },
    });
    expect(namesOf(strategies)).toEqual(['PodLifeTime', 'PodLifeTime']);
  });

  it("may enable a strategy in the scheduler's form", () => {
    const { strategies } = profileOf({ profile: { plugins: { deschedule: { enabled: [{ name: 'PodLifeTime' }] } } } });
    expect(namesOf(strategies)).toEqual(['PodLifeTime']);
  });

  it('number a thousand at most', () => {
    expect(errorOf(`${HEADER}profiles: [${'{},'.repeat(1001)}]`)).toContain('profiles must have at most 1000 entries.');
  });

  it('take the first entry of a name', () => {
    const pluginConfig = [2, 5].map((minReplicas) => ({ name: 'DefaultEvictor', args: { minReplicas } }));
    const policy = load(sample({ profile: { pluginConfig, plugins: {} } }));
    expect(policy.profiles[0]?.evictor.minReplicas).toBe(2);
    expect(policy.warnings).toContainEqual(expect.stringContaining('the one on line 6 counts'));
  });

  it("are chosen by name, in the policy's order", () => {
    expect(namesOf(selectProfiles(three, ['batch', 'web']).profiles)).toEqual(['web', 'batch']);
    expect(namesOf(selectProfiles(three, []).profiles)).toEqual(['web', 'profile-2', 'batch']);
    expect(refusal(() => selectProfiles(three, ['bach']))).toContain('no profile named "bach". Did you mean batch?');
    expect(refusal(() => selectProfiles(three, ['other']))).toContain('It has web, profile-2 and batch.');
  });

  it('lose only their safeguards without them', () => {
    expect(withoutSafeguards(three).profiles).toEqual(three.profiles.map((each) => ({ ...each, safeguards: {} })));
  });
});
