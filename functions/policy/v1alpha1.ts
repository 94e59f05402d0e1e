/** Rewrites a `v1alpha1` policy for its owner to review. What it does not know it keeps, for the validator to name. */
import { stringify } from 'yaml';
import { groupBy } from '../cluster/collections.ts';
import { flag } from '../strategies/arguments.ts';
import { STRATEGIES } from '../strategies/index.ts';
import { DEPRECATED_SWITCHES, EVICTOR } from './evictor.ts';
import { API_VERSION, KIND } from './schema.ts';
import { keysOf } from './schema-shape.ts';
import { isMapping } from './source.ts';

type Mapping = Record<string, unknown>;

/** Each held one strategy's arguments, which now stand alone. */
const WRAPPERS = [
  'nodeResourceUtilizationThresholds',
  'podsHavingTooManyRestarts',
  'podLifeTime',
  'removeDuplicates',
  'failedPods',
];

const mappingOf = (value: unknown): Mapping => (isMapping(value) ? value : {});
const isOn = (value: unknown): boolean => flag.safeParse(value).data === true;

function keep(mapping: Mapping, isKept: (key: string, value: unknown) => boolean): Mapping {
  return Object.fromEntries(Object.entries(mapping).filter(([key, value]) => isKept(key, value)));
}

const withoutBlanks = (mapping: Mapping): Mapping => keep(mapping, (_, value) => value !== undefined && value !== null);

function convertStrategy(name: string, params: Mapping) {
  const definition = STRATEGIES.find((strategy) => strategy.name === name);
  const takes = (key: string) => definition !== undefined && keysOf(definition.args).includes(key);
  const unwrapped: Mapping = Object.assign(
    keep(params, (key) => !WRAPPERS.includes(key)),
    ...WRAPPERS.map((wrapper) => mappingOf(params[wrapper])),
  );
  const { nodeFit, thresholdPriority, thresholdPriorityClassName, labelSelector, ...own } = unwrapped;
  const { namespaces, includeSoftConstraints, podStatusPhases, states, ...unchanged } = own;
  const priority = withoutBlanks({ value: thresholdPriority, name: thresholdPriorityClassName });
  return {
    name,
    phase: definition?.phase ?? 'deschedule',
    args: withoutBlanks({
      ...unchanged,
      states:
        Array.isArray(states) && Array.isArray(podStatusPhases)
          ? [...podStatusPhases, ...states]
          : (states ?? podStatusPhases),
      constraints: isOn(includeSoftConstraints) ? ['DoNotSchedule', 'ScheduleAnyway'] : undefined,
      [takes('evictableNamespaces') ? 'evictableNamespaces' : 'namespaces']: namespaces,
      labelSelector: takes('labelSelector') ? labelSelector : undefined,
    }),
    evictor: withoutBlanks({
      nodeFit,
      priorityThreshold: Object.keys(priority).length > 0 ? priority : undefined,
      labelSelector: takes('labelSelector') ? undefined : labelSelector,
    }),
  };
}

const entryOf = (name: string, args: Mapping) => (Object.keys(args).length > 0 ? { name, args } : { name });

export function toV1alpha2(policy: unknown): string {
  const { apiVersion: _version, kind: _kind, strategies, ...settings } = mappingOf(policy);
  const isSwitch = (key: string) => Object.hasOwn(DEPRECATED_SWITCHES, key);
  const switches = keep(settings, (key, value) => isSwitch(key) && isOn(value));
  const enabled = Object.entries(mappingOf(strategies))
    .filter(([, strategy]) => isOn(mappingOf(strategy).enabled))
    .map(([name, strategy]) => convertStrategy(name, mappingOf(mappingOf(strategy).params)));

  // Each strategy had evictor settings of its own. Now a profile has them, so those that differ are kept apart.
  const groups = [...groupBy(enabled, ({ evictor }) => JSON.stringify(evictor)).values()];
  const profiles = groups.map((group, index) => ({
    name: index === 0 ? 'default' : group[0]?.name,
    pluginConfig: [
      entryOf(EVICTOR, { ...switches, ...group[0]?.evictor }),
      ...group.map(({ name, args }) => entryOf(name, args)),
    ],
    plugins: Object.fromEntries(
      [...groupBy(group, ({ phase }) => phase)].map(([phase, all]) => [
        phase,
        { enabled: all.map(({ name }) => name) },
      ]),
    ),
  }));
  const converted = { apiVersion: API_VERSION, kind: KIND, ...keep(settings, (key) => !isSwitch(key)), profiles };
  return stringify(converted, { aliasDuplicateObjects: false, version: '1.1' });
}
