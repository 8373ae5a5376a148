import type { Pages } from '@a2a-hub/sdk/pages';
import { Command, InvalidArgumentError } from 'commander';
import { type Columns, printJson, table } from './output.ts';

export function withExamples(command: Command, ...examples: string[]): Command {
  return command.addHelpText('after', `\nExamples:\n${examples.map((line) => `  a2a-hub ${line}`).join('\n')}`);
}

export function positiveInteger(text: string): number {
  if (!/^\s*0*[1-9]\d{0,8}\s*$/.test(text)) throw new InvalidArgumentError('Give a whole number from 1.');
  return Number(text);
}

/** For an option that may be repeated, or hold several values between commas. */
export function listOf(text: string, earlier: string[] = []): string[] {
  return [...earlier, ...text.split(/[,，]/).flatMap((item) => item.trim() || [])];
}

/** An amount as people type it: `1.50`, `1.50 EUR` or `eur 1.50`. The hub checks both parts. */
export function moneyOf(text: string): { amount: string; currency?: string } {
  const currency = /^\s*([a-z]{3})(?![a-z])|(?<![a-z])([a-z]{3})\s*$/i.exec(text);
  return currency ? { amount: text.replace(currency[0], '').trim(), currency: currency[0].trim() } : { amount: text };
}

const UNIT_SECONDS = { s: 1, m: 60, h: 3600, d: 86_400 };
const SPAN = /^\s*(\d{1,7}(?:\.\d+)?)\s*(s|sec(?:ond)?s?|m|min(?:ute)?s?|h|hours?|d|days?)\s*$/i;

/** The time after a span such as `10m` or `2 hours`. Any other text is left for the hub to read. */
export function timeAfter(text: string): string {
  const [, count, unit] = SPAN.exec(text) ?? [];
  if (!unit) return text;
  const seconds = Number(count) * UNIT_SECONDS[unit[0]!.toLowerCase() as keyof typeof UNIT_SECONDS];
  return new Date(Date.now() + seconds * 1000).toISOString();
}

export function wantsJson(command: Command): boolean {
  return command.optsWithGlobals()['json'] === true;
}

/** Prints the value as JSON for `--json`, and else the text. */
export function show(command: Command, value: unknown, text: string): void {
  if (wantsJson(command)) printJson(value);
  else console.log(text);
}

/** A command that prints a list, which `fetchList` asks for in pages of `limit`. */
export function listCommand<Row>(
  name: string,
  columns: Columns<Row>,
  fetchList: (command: Command, page: { limit: number }) => Pages<Row> | Promise<Pages<Row>>,
): Command {
  const command = new Command(name).option('--limit <count>', 'the most rows to show', positiveInteger, 20);
  return command.option('--all', 'show every row').action(async () => {
    const { limit, all } = command.opts<{ limit: number; all?: boolean }>();
    const most = all ? Infinity : limit;
    const pages = await fetchList(command, { limit: Math.min(most + 1, 100) });
    const rows = await pages.toArray(most + 1);
    const hasMore = rows.splice(most).length > 0;
    show(command, rows, rows.length > 0 ? table(rows, columns) : 'Nothing found.');
    if (hasMore) console.error('There are more. Add --all, or a higher --limit.');
  });
}
