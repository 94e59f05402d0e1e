import * as z from 'zod';
import { getOrAdd } from '../../cluster/collections.ts';
import { jsonIn } from '../../cluster/json.ts';
import {
  type BackOff,
  EMPTY_MEMORY,
  type EmptiedNode,
  type Memory,
  type RememberedMove,
  type Trial,
} from '../../planner/memory.ts';

const VERSION = 1;

/** Half of what Kubernetes allows for all of an object's annotations. */
export const MAX_MEMORY_BYTES = 128 * 1024;

/** What a `Date` can hold. */
const timeMs = z.number().min(0).max(8.64e15);

// Entries are rows, not objects, so that twice as many fit.
const move = z.tuple([z.string(), z.string(), z.string(), z.string().nullable(), z.boolean(), timeMs]);
const backOff = z.tuple([z.string(), z.string(), z.int().min(0), z.enum(['CameBack', 'StayedPending']), timeMs]);
const trial = z.tuple([
  z.string(),
  z.string(),
  z.string(),
  z.string(),
  z.int().min(0),
  z.int().min(0),
  timeMs,
  timeMs,
  z.string().nullish(),
]);
const emptiedNode = z.tuple([z.string(), timeMs, z.boolean()]);
const mark = z.tuple([z.enum(['backOff', 'move']), z.int().min(0)]);
type Mark = z.output<typeof mark>;
const stored = z.object({
  version: z.literal(VERSION),
  // A reader that does not know the next three lists passes over them, so they need no new version.
  trials: z.array(trial).default([]),
  emptied: z.array(emptiedNode).default([]),
  /** The positions of the back-offs and moves that are about a surge that was put back. */
  undone: z.array(mark).default([]),
  backOffs: z.array(backOff),
  moves: z.array(move),
});
const newer = z.object({ version: z.number().gt(VERSION) });

interface Written {
  readonly json: string;
  readonly bytes: number;
}

function written<Row extends z.ZodType>(row: z.input<Row>): Written {
  const json = JSON.stringify(row);
  return { json, bytes: Buffer.byteLength(json) };
}

const writeTrial = ({ namespace, controller: { kind, name, uid }, ...each }: Trial): Written =>
  written<typeof trial>([
    namespace,
    kind,
    name,
    uid,
    each.moves,
    each.serving,
    each.newestKnownMs,
    each.atMs,
    each.undone,
  ]);

const writeEmptied = ({ node, atMs, overdue }: EmptiedNode): Written =>
  written<typeof emptiedNode>([node, atMs, overdue]);

const writeBackOff = ({ workload, strategy, failures, cause, untilMs }: BackOff): Written =>
  written<typeof backOff>([workload, strategy, failures, cause === 'SurgeUndone' ? 'StayedPending' : cause, untilMs]);

/** A pass writes its memory for each batch of moves, with all the moves before it. */
const writtenMoves = new WeakMap<RememberedMove, Written>();

const writeMove = (each: RememberedMove): Written =>
  getOrAdd(writtenMoves, each, () =>
    written<typeof move>([
      each.workload,
      each.strategy,
      each.node,
      each.topologyKey ?? null,
      !!each.restart,
      each.atMs,
    ]),
  );

/** Each list is cut at its end. Trials and back-offs come first, but leave a quarter of the room to the moves that renew them. */
export function encodeMemory({ trials, emptied, backOffs, moves }: Memory): string {
  let bytes = JSON.stringify({ version: VERSION, trials: [], emptied: [], undone: [], backOffs: [], moves: [] }).length;
  const undone: Mark[] = [];
  function fitting<Entry>(
    entries: readonly Entry[],
    write: (entry: Entry) => Written,
    share: number,
    markOf?: (entry: Entry) => Mark[0] | undefined,
  ): string {
    const kept: string[] = [];
    for (const entry of entries) {
      const row = write(entry);
      const list = markOf?.(entry);
      const mark: Mark | undefined = list && [list, kept.length];
      const size = row.bytes + 1 + (mark ? JSON.stringify(mark).length + 1 : 0);
      if (bytes + size > MAX_MEMORY_BYTES * share) break;
      bytes += size;
      kept.push(row.json);
      if (mark) undone.push(mark);
    }
    return `[${kept.join()}]`;
  }
  const fields = [
    `"version":${VERSION}`,
    `"trials":${fitting(trials, writeTrial, 0.25)}`,
    `"emptied":${fitting(emptied, writeEmptied, 0.35)}`,
    `"backOffs":${fitting(backOffs, writeBackOff, 0.75, ({ cause }) => (cause === 'SurgeUndone' ? 'backOff' : undefined))}`,
    `"moves":${fitting(moves, writeMove, 1, (each) => each.undone && 'move')}`,
    `"undone":${JSON.stringify(undone)}`,
  ];
  return `{${fields.join()}}`;
}

export function decodeMemory(text: string | undefined): { memory: Memory; warnings: string[] } {
  if (text === undefined) return { memory: EMPTY_MEMORY, warnings: [] };
  const json = jsonIn(text);
  const { data } = stored.safeParse(json);
  if (!data) {
    const fault = newer.safeParse(json).success ? 'is from a newer version' : 'is damaged';
    const warning = `The memory on the Lease ${fault}, so earlier moves and back-offs are unknown. A live pass replaces it.`;
    return { memory: EMPTY_MEMORY, warnings: [warning] };
  }
  const putBack = new Set(data.undone.map(String));
  const memory: Memory = {
    trials: data.trials.map(([namespace, kind, name, uid, moves, serving, newestKnownMs, atMs, undone]) => ({
      namespace,
      controller: { kind, name, uid },
      moves,
      serving,
      newestKnownMs,
      atMs,
      ...(undone && { undone }),
    })),
    emptied: data.emptied.map(([node, atMs, overdue]) => ({ node, atMs, overdue })),
    backOffs: data.backOffs.map(([workload, strategy, failures, cause, untilMs], at) => ({
      workload,
      strategy,
      failures,
      cause: putBack.has(`backOff,${at}`) ? 'SurgeUndone' : cause,
      untilMs,
    })),
    moves: data.moves.map(([workload, strategy, node, topologyKey, restart, atMs], at) => ({
      workload,
      strategy,
      node,
      ...(topologyKey !== null && { topologyKey }),
      ...(restart && { restart }),
      ...(putBack.has(`move,${at}`) && { undone: true as const }),
      atMs,
    })),
  };
  return { memory, warnings: [] };
}
