/** How the cluster's scheduler scores resources. */
export interface Scoring {
  readonly type: 'LeastAllocated' | 'MostAllocated';
  readonly weights: ReadonlyMap<string, number>;
}

export const DEFAULT_SCORING: Scoring = {
  type: 'LeastAllocated',
  weights: new Map([
    ['cpu', 1],
    ['memory', 1],
  ]),
};
