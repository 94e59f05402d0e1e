import { describe, expect, it } from 'vitest';
import { generateCluster } from '../../bench/generator/cluster.ts';
import { driftOf } from '../../bench/outcomes/drift.ts';
import { pairUp } from '../../bench/outcomes/history.ts';
import { viewOf } from '../../bench/outcomes/pods.ts';
import { node, pod } from '../../support/objects.ts';

const web = (name: string, on: string | undefined, spec = {}) =>
  viewOf(pod(name, { node: on, cpu: '1', labels: { app: 'web' }, spec }));

/** `-a` is an eviction from node a, and `+a` a new pod that lands there. */
function moves(history: string) {
  const events = history.split(' ').map((event, index) => ({
    type: event.startsWith('-') ? ('evicted' as const) : ('created' as const),
    pod: web(`web-${index}`, event.slice(1) || undefined),
  }));
  return pairUp(events).map(({ evicted, replacement }) => `${evicted.node}>${replacement?.node ?? 'Pending'}`);
}

describe('the outcomes benchmark', () => {
  it.each([
    ['-a -b +c +a', ['a>a', 'b>c']],
    ['-a +b -b +c', ['a>b', 'b>c']],
    ['-a -b + +c', ['a>Pending', 'b>c']],
  ])('pairs %s as %j', (history, expected) => {
    expect(moves(history)).toEqual(expected);
  });

  it('measures drift', () => {
    const nodes = [node('a', { zone: 'x' }), node('b', { zone: 'y' }), node('c', { zone: 'x', taints: ['k'] })];
    const spec = { topologySpreadConstraints: [{ maxSkew: 1, whenUnsatisfiable: 'DoNotSchedule' }] };
    const pods = ['a', 'a', 'a', 'c'].map((on, index) => web(`web-${index}`, on, spec));
    expect(driftOf(nodes, pods)).toEqual({ tainted: 1, homeless: 1, skewed: 1, duplicates: 1, loadSpread: 37.5 });
    expect(driftOf(nodes, [...pods, web('waiting', undefined)])).toMatchObject({ tainted: 1, homeless: 2 });
  });

  it('gives both programs the same cluster, of 30 pods a node and 12 kB a pod', () => {
    const generate = (seed: number) => [...generateCluster({ shape: 'roomy', nodes: 10, seed })];
    expect(JSON.stringify(generate(1))).toBe(JSON.stringify(generate(1)));
    expect(JSON.stringify(generate(1))).not.toBe(JSON.stringify(generate(2)));
    const pods = generate(1).filter(({ kind }) => kind === 'Pod');
    expect(pods).toHaveLength(300);
    expect(Math.round(JSON.stringify(pods).length / pods.length / 1000)).toBe(12);
  });
});
