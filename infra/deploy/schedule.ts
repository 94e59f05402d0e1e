/** CloudWatch looks back a week at most. */
export const LONGEST_SILENCE_HOURS = 168;
/** Longer than the weekend that a working-week schedule leaves out. */
const CRON_SILENCE_HOURS = 96;
const MISSED_PASSES = 3;

const RATE = /^rate\(([1-9]\d{0,5}) (minute|hour|day)s?\)$/;
const CRON = /^cron\(([\w*?,/#-]+(?: [\w*?,/#-]+){5})\)$/;
const MINUTES_IN = new Map([
  ['minute', 1],
  ['hour', 60],
  ['day', 1440],
]);

/** Catches the forms that other schedulers take. EventBridge Scheduler checks each field's range when it deploys. */
export function scheduleProblem(expression: string): string | undefined {
  if (RATE.test(expression)) return undefined;
  const [, , dayOfMonth, , dayOfWeek] = CRON.exec(expression)?.[1]?.split(' ') ?? [];
  if (!dayOfWeek) return 'must be like rate(15 minutes), or like cron(0 9-17 ? * MON-FRI *) with six fields';
  if ((dayOfMonth === '?') !== (dayOfWeek === '?')) return undefined;
  return 'must have ? as either the day of the month or the day of the week';
}

export function isTimeZone(name: string): boolean {
  try {
    // Intl also takes an offset, which the scheduler does not.
    return /^[a-z]/i.test(name) && Boolean(new Intl.DateTimeFormat('en', { timeZone: name }));
  } catch {
    return false;
  }
}

/** Undefined for a cron expression. */
export function minutesBetweenPasses(expression: string): number | undefined {
  const [, count, unit = ''] = RATE.exec(expression) ?? [];
  const unitMinutes = MINUTES_IN.get(unit);
  return unitMinutes && Number(count) * unitMinutes;
}

/** How long without a report is too long. */
export function silenceHoursFor(expression: string): number {
  const minutes = minutesBetweenPasses(expression);
  if (minutes === undefined) return CRON_SILENCE_HOURS;
  return Math.min(LONGEST_SILENCE_HOURS, Math.ceil((MISSED_PASSES * minutes) / 60));
}
