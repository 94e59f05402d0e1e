// Usage: npm run bench:outcomes -- --help
import { sum } from '../../functions/cluster/collections.ts';
import { atLeast, benchmarkCommand, conditions, FEWEST_NODES, peerOf, type SharedOptions, someOf } from './command.ts';
import type { ShapeName } from './generator/layout.ts';
import { DRIFT, type Drift } from './outcomes/drift.ts';
import { type Outcome, observePasses, type Pass, stayedPending, type Waste } from './outcomes/passes.ts';
import { runOurs, runPeer } from './programs.ts';
import { onCluster } from './stage.ts';
import { type Cell, figure, table, verdict } from './table.ts';

const options = benchmarkCommand('npm run bench:outcomes --')
  .description('Runs passes beside the real scheduler and ReplicaSet controller, and counts what they achieved.')
  .addOption(someOf('--shapes <names>', 'the clusters to try', ['roomy', 'tight', 'full']))
  .option('--nodes <count>', 'in each cluster', atLeast(FEWEST_NODES), 60)
  .option('--passes <count>', 'on each cluster', atLeast(1), 4)
  .parse()
  .opts<SharedOptions & { shapes: ShapeName[]; nodes: number; passes: number }>();

function comparison(ours: Outcome, theirs: Outcome | undefined): string {
  const row = (name: string, of: (outcome: Outcome) => number, before: Cell = '') => [
    name,
    before,
    theirs ? figure(of(theirs)) : '',
    figure(of(ours)),
  ];
  const none = (name: string, of: (outcome: Outcome) => number) => [...row(name, of), 'none', verdict(of(ours) === 0)];
  const evictions = ({ evictionsByPass: each }: Outcome) => `${sum(each, (count) => count)} (${each.join(', ')})`;
  const drift = (Object.keys(DRIFT) as (keyof Drift)[]).map((key) => [
    ...row(DRIFT[key], ({ after }) => after[key], figure(ours.before[key])),
    'a tenth more at most',
    verdict(theirs && ours.after[key] * 10 <= theirs.after[key] * 11),
  ]);
  return table(
    ['Measure', 'Before', 'Upstream', 'Ours', 'Target', 'Result'],
    [
      ['evictions (by pass)', '', theirs ? evictions(theirs) : '', evictions(ours)],
      [
        ...row('wasted', ({ wasted }) => wasted.length),
        'a third at most',
        verdict(theirs && ours.wasted.length * 3 <= theirs.wasted.length),
      ],
      none('of which Pending', ({ wasted }) => wasted.filter(stayedPending).length),
      none('workloads wholly down', ({ whollyDown }) => whollyDown.length),
      ...drift,
    ],
  );
}

const describeWaste = ({ pass, evicted, replacement, entry }: Waste) =>
  `- Wasted in pass ${pass}: ${evicted.name} from ${evicted.node}; predicted ${entry?.destination ?? 'no node'}, ` +
  `${replacement?.node ? `landed on ${replacement.node}` : 'stayed Pending'} (${entry?.strategy}: ${entry?.reason})`;

const peer = peerOf(options);
const ourPass: Pass = async (kubeconfig) => (await runOurs('run', kubeconfig, 'typical')).report.evictions;
const peerPass: Pass | undefined =
  peer &&
  (async (kubeconfig) => {
    if ((await runPeer(peer, kubeconfig, 'typical')).unfinished)
      throw new Error('The peer needs a higher --peer-limit.');
    return [];
  });

console.log(conditions(options));
for (const shape of options.shapes) {
  const { nodes, seed, passes } = options;
  const observe = (pass: Pass) => onCluster({ shape, nodes, seed }, (plane) => observePasses(plane, passes, pass));
  const ours = await observe(ourPass);
  const theirs = peerPass && (await observe(peerPass));
  console.log(`\n## ${nodes} nodes, ${shape}\n\n${comparison(ours, theirs)}\n`);
  for (const waste of ours.wasted) console.log(describeWaste(waste));
  for (const name of ours.whollyDown) console.log(`- Wholly down: ${name}`);
}
