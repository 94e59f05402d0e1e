import type { Command, Option } from 'commander';
import { InputError } from '../cluster/errors.ts';
import { nearest } from '../cluster/nearest.ts';

const SYNONYMS = new Map([
  ['--client-connection-kubeconfig', '--kubeconfig'],
  ['--verbose', '--v'],
]);

/** A flag's own spelling, and the value written in the same word. */
function splitFlag(word: string): { flag: string; value: string | undefined } {
  if (/^-v+$/.test(word)) return { flag: '--v', value: undefined };
  const [, flag = word, value] = /^(--[^=]+)=(.*)$/s.exec(word) ?? /^(-[a-z])=?(.+)$/s.exec(word) ?? [];
  const dashed = flag.replaceAll('_', '-');
  return { flag: SYNONYMS.get(dashed) ?? dashed, value };
}

/** As in Go, a switch takes its value only after `=`. Without this, `--dry-run plan` would swallow the command. */
function takesWord(option: Option, next: string | undefined): boolean {
  if (next === undefined) return false;
  return option.required || (option.long === '--v' && /^\d+$/.test(next));
}

function unknownCommand(word: string, commands: readonly string[]): InputError {
  if (/^(true|false)$/i.test(word)) {
    return new InputError(`"${word}" stands alone. A switch takes its value after an equals sign: --dry-run=${word}.`);
  }
  const [near] = nearest(word, commands);
  return new InputError(
    `There is no command "${word}". ${near ? `Did you mean ${near}?` : 'See eks-descheduler --help.'}`,
  );
}

/** Rewrites a command line in any of Go's spellings as `COMMAND OPERAND … --flag=value …`, for commander. */
export function normalise(words: readonly string[], program: Command): string[] {
  const known = program.commands.flatMap((command) => command.options);
  const flags: string[] = [];
  const operands: string[] = [];
  const rest = [...words];
  let unknownFlag = false;
  for (let word = rest.shift(); word !== undefined; word = rest.shift()) {
    if (word === '--') operands.push(...rest.splice(0));
    else if (!word.startsWith('-')) operands.push(word);
    else {
      const { flag, value } = splitFlag(word);
      const option = known.find(({ long, short }) => flag === long || flag === short);
      unknownFlag ||= !option;
      const given = value ?? (option && takesWord(option, rest[0]) ? rest.shift() : undefined);
      flags.push(!option ? word : given === undefined ? (option.long ?? flag) : `${option.long}=${given}`);
    }
  }

  const commands = [...program.commands.map((command) => command.name()), 'help'];
  const [first, ...others] = operands;
  if (first === 'help') return operands;
  if (first !== undefined && commands.includes(first)) return [first, ...others, ...flags];
  // After an unknown flag, the stray word is most likely its value, and the flag is the thing to report.
  if (first !== undefined && !unknownFlag) throw unknownCommand(first, commands);
  const aboutProgram = flags.length === 0 || flags.some((flag) => ['-h', '--help', '-V', '--version'].includes(flag));
  return aboutProgram ? flags : ['run', ...operands, ...flags];
}
