import { groupBy } from '../../cluster/collections.ts';
import { podId } from '../../cluster/pod.ts';
import { HOLD_REMEDIES } from '../../planner/codes.ts';
import type { EvictionEntry, HeldGroup, Report } from '../../planner/report.ts';
import { allVisible } from '../escape.ts';
import { counted, grouped, heldCount, movesTitle, reportTitle, route } from '../words.ts';
import { andMore, findingsSection, paragraphs, section, widest } from './layout.ts';
import type { Style } from './style.ts';

/** Of one strategy's moves, of findings and of warnings. The JSON and the page have them all. */
const MOST_LISTED = 20;

function summary(report: Report, style: Style): string[] {
  const title = reportTitle(report);
  if (report.status === 'skipped') {
    return section(`${style.strong(title)}: ${style.caution(`skipped, ${report.reason}`)}`, [report.message ?? '']);
  }
  const verb = report.dryRun ? 'to evict' : 'evicted';
  const totals = `${counted(report.evictions.length, 'pod')} ${verb}, ${grouped(heldCount(report))} held, ${counted(report.findings.length, 'finding')}`;
  const width = widest(report.profiles.map(({ name }) => name));
  return [
    style.strong(`${title}: ${totals}`),
    ...(report.status === 'partial' ? [`  ${style.caution(`partial, ${report.reason}`)}: ${report.message}`] : []),
    ...report.profiles.map(
      ({ name, nodes, evicted }) =>
        `  profile ${name.padEnd(width)}  ${counted(nodes, 'node')}, ${grouped(evicted)} ${verb}`,
    ),
  ];
}

function strategyMoves(heading: string, moves: readonly EvictionEntry[], style: Style): string[] {
  const listed = moves.slice(0, MOST_LISTED);
  const width = widest(listed.map(podId));
  const line = (move: EvictionEntry) =>
    `${style.good(podId(move).padEnd(width))}  ${route(move)}${move.onlyReplica ? style.caution('  (its only replica)') : ''}`;
  const lines = [...groupBy(listed, (move) => move.reason)].flatMap(([reason, same]) => [
    ...same.map(line),
    `  ${reason}`,
  ]);
  return section(heading, [...lines, ...andMore(moves.length - listed.length, style)]);
}

function holds({ code, count, examples }: HeldGroup, style: Style): string[] {
  const width = widest(examples.map(podId));
  return section(`${style.caution(code)}, ${counted(count, 'pod')}`, [
    ...examples.map((example) => `${podId(example).padEnd(width)}  ${example.detail}`),
    ...andMore(count - examples.length, style),
    style.faint(HOLD_REMEDIES[code]),
  ]);
}

export function reportText(unsafe: Report, style: Style): string {
  const report = allVisible(unsafe);
  const { findings, warnings } = report;
  const byStrategy = [...groupBy(report.evictions, (move) => `${move.strategy}, profile ${move.profile}`)];
  const cut = [findings, warnings, ...byStrategy.map(([, moves]) => moves)].some((list) => list.length > MOST_LISTED);
  return paragraphs([
    summary(report, style),
    section(
      style.strong(movesTitle(report)),
      byStrategy.flatMap(([heading, moves]) => strategyMoves(heading, moves, style)),
    ),
    section(
      style.strong('Held'),
      report.held.flatMap((group) => holds(group, style)),
    ),
    findingsSection(findings, style, MOST_LISTED),
    section(style.strong('Warnings'), [
      ...warnings.slice(0, MOST_LISTED),
      ...andMore(warnings.length - MOST_LISTED, style),
    ]),
    cut ? [style.faint('--output json and --output html list them all.')] : [],
  ]);
}
