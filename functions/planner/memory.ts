/** A move whose result has not been seen yet. */
export interface RememberedMove {
  /** The workload's id. */
  readonly workload: string;
  readonly strategy: string;
  readonly node: string;
  /** The node label whose value the pod was meant to leave; absent when leaving the node is enough. */
  readonly topologyKey?: string;
  /** The aim was a restart, so coming back is no failure. */
  readonly restart?: true;
  readonly atMs: number;
}

export interface BackOff {
  readonly workload: string;
  readonly strategy: string;
  /** Failed moves in a row. */
  readonly failures: number;
  readonly cause: 'CameBack' | 'StayedPending';
  readonly untilMs: number;
}

/** What one pass hands to the next. Each list has its most useful entries first, so that it can be cut at the end. */
export interface Memory {
  readonly moves: readonly RememberedMove[];
  readonly backOffs: readonly BackOff[];
}

export const EMPTY_MEMORY: Memory = { moves: [], backOffs: [] };
