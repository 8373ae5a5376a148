import type { FieldError, ToolChoice } from '@a2a-hub/contracts/errors';
import type { Pricing } from '@a2a-hub/contracts/money';
import type { TaskOffer } from '@a2a-hub/contracts/offers';
import { isFree } from '@a2a-hub/contracts/prices';
import type { Settlement, UnitUsage } from '@a2a-hub/contracts/settlements';
import stringWidth from 'string-width';

export type Columns<Row> = Record<string, (row: Row) => string | number | null | undefined>;

const WIDEST_CELL = 60;

/** Other tenants wrote much of what is printed, so nothing in it may steer the terminal. */
export function inert(text: string): string {
  return text.replaceAll('\r\n', '\n').replace(/(?![\n\t])[\p{Cc}\p{Bidi_Control}]/gu, '\ufffd');
}

export function oneLine(text: string): string {
  return inert(text.replace(/\s+/g, ' ').trim());
}

export function warningLine({ path, message }: FieldError): string {
  return oneLine(path ? `${path}: ${message}` : message);
}

const printedWarnings = new Set<string>();

/** Each is printed once, however many answers carry it. */
export function printWarning(warning: FieldError): void {
  const line = warningLine(warning);
  if (!printedWarnings.has(line)) console.error(`Warning: ${line}`);
  printedWarnings.add(line);
}

function cell(value: string | number | null | undefined): string {
  const characters = Array.from(oneLine(String(value ?? '-').slice(0, 4 * WIDEST_CELL)));
  if (stringWidth(characters.join('')) <= WIDEST_CELL) return characters.join('');
  while (stringWidth(characters.join('')) >= WIDEST_CELL) characters.pop();
  return `${characters.join('')}…`;
}

/** Columns line up by their width on screen, in which a Chinese character counts twice. */
export function table<Row>(rows: Row[], columns: Columns<Row>): string {
  const lines = [Object.keys(columns), ...rows.map((row) => Object.values(columns).map((read) => cell(read(row))))];
  const widths = Object.keys(columns).map((_, at) =>
    lines.reduce((most, line) => Math.max(most, stringWidth(line[at]!)), 0),
  );
  const padded = (text: string, at: number): string => text + ' '.repeat(widths[at]! - stringWidth(text));
  return lines.map((line) => line.map(padded).join('  ').trimEnd()).join('\n');
}

/** A name is never cut short, since it is to be typed again. */
export function choiceLines(choices: ToolChoice[]): string {
  const width = Math.min(Math.max(...choices.map(({ name }) => name.length)), WIDEST_CELL);
  return choices
    .map(({ name, description }) => `${oneLine(name).padEnd(width)}  ${cell(description)}`.trimEnd())
    .join('\n');
}

/** A label and a value on each line. A value that is missing leaves its line out. */
export function details(fields: Record<string, string | number | null | undefined>): string {
  const given = Object.entries(fields).filter(([, value]) => value != null && value !== '');
  const width = Math.max(...given.map(([label]) => label.length));
  return given.map(([label, value]) => `${label.padEnd(width)}  ${oneLine(String(value))}`).join('\n');
}

export function printJson(value: unknown): void {
  console.log(JSON.stringify(value, null, 2));
}

export function asText(value: unknown): string {
  return typeof value === 'string' ? value : JSON.stringify(value, null, 2);
}

/** To the minute, on this machine's clock. */
export function timeOf(timestamp: string | null): string | null {
  return timestamp && new Date(timestamp).toLocaleString('sv', { dateStyle: 'short', timeStyle: 'short' });
}

function rateOf({ model, rate, currency, unit, minimum, tiers = [] }: Pricing): string {
  if (model === 'offer') return `by offer, in ${currency}`;
  const per = { per_task: 'a task', per_token: 'a token', per_unit: `per ${unit}`, subscription: 'for 30 days' }[model];
  const steps = tiers.map((tier) => `${tier.rate} from ${unit} ${tier.from}`);
  return [`${rate} ${currency} ${per}`, ...steps, ...(minimum ? [`at least ${minimum}`] : [])].join(', ');
}

export function priceOf(pricing: Pricing): string {
  if (isFree(pricing)) return 'free';
  return rateOf(pricing) + (pricing.free_tasks ? `, first ${pricing.free_tasks} free` : '');
}

/** Such as "100 × 0.02 + 20 × 0.01 = 2.20". */
export function arithmeticOf({ unit, units, lines, minimum, cost, budget, capped }: UnitUsage): string {
  const sum = lines.map((line) => `${line.units} × ${line.rate}`).join(' + ');
  const steps = cost === minimum ? [sum, `minimum ${cost}`].filter(Boolean).join(', ') : `${sum || '0'} = ${cost}`;
  return `${unit}: ${units ?? 'none reported'}; ${steps}${capped ? `, capped at the budget of ${budget}` : ''}`;
}

/** The lines that explain a settlement's amount. */
export function priceDetails({
  unit_usage,
  trial,
  refunded_amount,
  currency,
}: Settlement): Parameters<typeof details>[0] {
  return {
    Units: unit_usage && arithmeticOf(unit_usage),
    Trial: trial ? 'one of the free tasks' : null,
    Refunded: Number(refunded_amount) > 0 ? `${refunded_amount} ${currency}` : null,
  };
}

export function offerInWords({ amount, currency, deadline }: Omit<TaskOffer, 'note'>): string {
  return [amount && `${amount} ${currency} in all`, deadline && `time until ${timeOf(deadline)}`]
    .filter(Boolean)
    .join(' and ');
}

/** The text in the user's language, or else in English, or else in any. */
export function inOwnLanguage(texts: Record<string, string>): string | undefined {
  const { language } = new Intl.Locale(Intl.DateTimeFormat().resolvedOptions().locale);
  const found = (wanted: string): string | undefined =>
    Object.entries(texts).find(([code]) => code.split('-')[0] === wanted)?.[1];
  return found(language) ?? found('en') ?? Object.values(texts)[0];
}
