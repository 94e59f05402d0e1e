import { describe, expect, it } from 'vitest';
import { hasControlPlane, useControlPlane } from '../../support/index.ts';
import { node, workload } from '../../support/objects.ts';
import { readRepositoryFile } from '../../support/stack.ts';
import { passUntilQuiet } from './passes.ts';

const POLICY = readRepositoryFile('infra/policies/pack-blocked-nodes.yaml');
const BLOCKED = { labels: { 'example.com/scale-down': 'blocked' } };
const withScratch = (cpu: string) => ({ cpu, spec: { volumes: [{ name: 'scratch', emptyDir: {} }] } });

describe.skipIf(!hasControlPlane())('the example that packs blocked nodes', () => {
  const plane = useControlPlane();

  it("empties a labelled node under EKS's default scheduler, and protects local storage elsewhere", async () => {
    const made = await plane.create(
      node('blocked', BLOCKED),
      node('blocked-but-busy', BLOCKED),
      node('sparse'),
      node('tainted', { taints: ['maintenance'] }),
      workload('cache', ['blocked', 'blocked'], withScratch('200m')),
      workload('web', ['blocked', 'sparse'], { cpu: '200m' }),
      workload('big', ['blocked-but-busy'], withScratch('2')),
      workload('notes', ['sparse', 'tainted'], withScratch('800m')),
    );
    // A pod made in the same second as an eviction would pass for its replacement.
    await plane.backdate(made, 3_600_000);
    await plane.grant('rbac-packing-taint.yml');
    await plane.startAll();

    const reports = await passUntilQuiet(plane, POLICY, 7, 5);

    const evictions = reports.flatMap((report) => report.evictions);
    expect(evictions.map(({ name, profile }) => `${name} by ${profile}`).sort()).toEqual([
      'cache-0 by blocked-nodes',
      'cache-1 by blocked-nodes',
      'web-0 by blocked-nodes',
    ]);
    const placements = await plane.placements();
    expect(Object.values(placements)).not.toContain('blocked');
    expect(placements).toMatchObject({ 'big-0': 'blocked-but-busy', 'notes-0': 'sparse', 'notes-1': 'tainted' });
    expect(reports.at(-1)).toMatchObject({
      status: 'completed',
      evictions: [],
      held: [{ code: 'LocalStorage', examples: [{ name: 'notes-1', profile: 'everywhere' }] }],
      warnings: [],
    });
  });
});
