import * as z from 'zod';
import { jsonIn } from '../../cluster/json.ts';
import { parseTime } from '../../cluster/time.ts';
import { ORPHAN_EVICTED } from '../../execute/actions/release.ts';

const STEPS = ['evicted', 'eviction in progress', 'released', 'put back'] as const;
const SIGHTINGS = ['landed', 'ready'] as const;

/** The `message` of each line that tells of a move. A `*` stands for the pod. */
export const MESSAGES = [...STEPS, ...SIGHTINGS, 'undone', '*: OutcomeUnknown'];

const name = z.string().min(1);
/** The function's logger drops a null, the command line's keeps it, and older releases lack some fields. */
const maybe = z
  .string()
  .nullish()
  .transform((text) => text || null);
const time = z
  .string()
  .transform((text) => parseTime(text)?.getTime())
  .pipe(z.number());

/** The function writes `timestamp`, and the command line `time`. */
const envelope = z.object({
  level: name,
  message: name,
  timestamp: time.optional(),
  time: time.optional(),
  cluster: maybe,
  region: maybe,
  account: maybe,
});

const step = z.object({
  message: z.enum([...STEPS, 'outcome unknown']),
  namespace: name,
  pod: name,
  workload: maybe,
  node: maybe,
  profile: maybe,
  strategy: maybe,
  reason: maybe,
  destination: maybe,
  detail: maybe,
  surged: z.boolean().default(false),
  noReplacement: z.boolean().default(false),
});

/** Other programs log "evicted" too. */
const wholeStep = step.extend({ node: name, profile: name, strategy: name });

const sighting = z.object({
  message: z.enum(SIGHTINGS),
  namespace: name,
  /** Null when a later pass saw the replacement. */
  pod: maybe,
  workload: maybe,
  replacement: name,
  landedOn: name,
  createdAt: time,
  readyAt: time.optional(),
});

const recovery = z.object({ message: z.literal('undone'), kind: z.literal('release'), object: name, detail: name });

export interface Origin {
  readonly cluster: string | null;
  readonly region: string | null;
  readonly account: string | null;
}

type Stamped<Fields> = Fields & Origin & { readonly atMs: number };

/** Something that a pass did to a pod. */
export type Step = Stamped<z.output<typeof step>>;
/** A replacement, as a pass saw it. */
export type Sighting = Stamped<z.output<typeof sighting>>;
export type Line = Step | Sighting;

function recoveredIn(record: unknown) {
  const undone = recovery.safeParse(record).data;
  if (!undone) return undefined;
  const [namespace, , pod] = undone.object.split('/');
  const message = undone.detail.endsWith(ORPHAN_EVICTED) ? 'evicted' : 'put back';
  return step.safeParse({ message, namespace, pod, surged: true, detail: `recovery undid ${undone.detail}` }).data;
}

function fieldsIn(record: object, message: string) {
  const [, namespace, pod] = /^([^/\s]+)\/(\S+): OutcomeUnknown$/.exec(message) ?? [];
  if (pod) return step.safeParse({ ...record, message: 'outcome unknown', namespace, pod }).data;
  if (message === 'undone') return recoveredIn(record);
  return SIGHTINGS.some((each) => each === message)
    ? sighting.safeParse(record).data
    : wholeStep.safeParse(record).data;
}

/** Spares parsing the many lines that cannot be ours. */
const MAY_BE_OURS = new RegExp(`"message":\\s*"(?:${MESSAGES.join('|').replace('*', '[^"]*')})"`);

/** Undefined for whatever is not one of our lines about a move. */
export function lineIn(json: string): Line | undefined {
  const record = MAY_BE_OURS.test(json) ? jsonIn(json) : undefined;
  const known = record ? envelope.safeParse(record).data : undefined;
  const atMs = known?.timestamp ?? known?.time;
  if (!record || !known || atMs === undefined) return undefined;
  const { message, cluster, region, account } = known;
  const fields = fieldsIn(record, message);
  return fields && { ...fields, atMs, cluster, region, account };
}
