const UNIT_NS: Readonly<Record<string, number>> = {
  ns: 1,
  us: 1e3,
  µs: 1e3,
  μs: 1e3,
  ms: 1e6,
  s: 1e9,
  m: 60e9,
  h: 3600e9,
};

/** Go holds a duration in a signed 64-bit count of nanoseconds. */
const LONGEST_NS = 2 ** 63;

/** Reads Go's syntax (`90s`, `1h30m`, `-1.5h`, `0`; no days) as milliseconds. Anything else is undefined. */
export function parseDuration(text: string): number | undefined {
  const unsigned = text.replace(/^[+-]/, '');
  if (unsigned === '0') return 0;
  const part = /(\d+(?:\.\d*)?|\.\d+)(ns|[uµμ]s|ms|s|m|h)/y;
  let totalNs = 0;
  do {
    const [, amount, unit = ''] = part.exec(unsigned) ?? [];
    const unitNs = UNIT_NS[unit];
    if (unitNs === undefined) return undefined;
    totalNs += Math.round(Number(amount) * unitNs);
  } while (part.lastIndex < unsigned.length);
  if (totalNs > LONGEST_NS) return undefined;
  return (text.startsWith('-') && totalNs > 0 ? -totalNs : totalNs) / 1e6;
}

const SPOKEN_UNITS = [
  ['d', 86_400],
  ['h', 3600],
  ['m', 60],
  ['s', 1],
] as const;

/** For people: the largest unit and the next, rounded down, such as `1m30s` or `2d2h`. */
export function formatDuration(ms: number): string {
  if (ms < 0) return `-${formatDuration(-ms)}`;
  let seconds = Math.floor(ms / 1000);
  if (seconds === 0) return ms >= 1 ? `${Math.floor(ms)}ms` : '0s';
  const largest = SPOKEN_UNITS.findIndex(([, size]) => seconds >= size);
  let text = '';
  for (const [unit, size] of SPOKEN_UNITS.slice(largest, largest + 2)) {
    if (seconds >= size) text += `${Math.floor(seconds / size)}${unit}`;
    seconds %= size;
  }
  return text;
}
