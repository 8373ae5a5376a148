import { RATE_DECIMALS } from '@a2a-hub/contracts/decimal';
import type { Pricing } from '@a2a-hub/contracts/money';
import { isFree } from '@a2a-hub/contracts/prices';
import { language, t } from './translate.ts';

/** What stands for a value that is not known. */
export const NONE = '—';

/** The decimal string is formatted as it is, so no digit is rounded away. */
export function money(amount: string | number, currency: string, signed = false): string {
  return new Intl.NumberFormat(language, {
    style: 'currency',
    currency,
    maximumFractionDigits: typeof amount === 'string' ? RATE_DECIMALS : 6,
    signDisplay: signed ? 'exceptZero' : 'auto',
  }).format(amount as Intl.StringNumericLiteral);
}

/** To the currency's usual decimals, unless that would show something as nothing. */
export function roundedMoney(amount: string, currency: string, roundingMode: 'halfExpand' | 'trunc'): string {
  const format = new Intl.NumberFormat(language, { style: 'currency', currency, roundingMode });
  const rounded = format.format(amount as Intl.StringNumericLiteral);
  return /[1-9]/.test(rounded) ? rounded : money(amount, currency);
}

export function isZero(amount: string): boolean {
  return Number(amount) === 0;
}

export function price(pricing: Pricing): string {
  const { model, rate, currency, unit = '' } = pricing;
  if (model === 'offer') return t('Priced by offer');
  if (isFree(pricing)) return t('Free');
  const amount = money(rate, currency);
  if (model === 'per_unit') return t('{{amount}} / {{unit}}', { amount, unit });
  if (model === 'per_token') return t('{{amount}} / token', { amount });
  return model === 'per_task' ? t('{{amount}} / task', { amount }) : t('{{amount}} / 30 days', { amount });
}

export function number(value: number): string {
  return value.toLocaleString(language, { maximumFractionDigits: 2 });
}

export function fileSize(bytes: number): string {
  const units = ['B', 'KiB', 'MiB', 'GiB', 'TiB'];
  const power = units.findLastIndex((_unit, index) => index === 0 || bytes >= 1024 ** index);
  return `${number(Math.round((10 * bytes) / 1024 ** power) / 10)} ${units[power]}`;
}

export function percent(share: number | null): string {
  return share?.toLocaleString(language, { style: 'percent', maximumFractionDigits: 2 }) ?? NONE;
}

const UNITS = [
  ['day', 86_400_000],
  ['hour', 3_600_000],
  ['minute', 60_000],
  ['second', 1000],
] as const;

export function duration(ms: number | null): string {
  if (ms === null) return NONE;
  const [unit, size] = UNITS.find(([, unitMs]) => ms >= unitMs) ?? ['millisecond', 1];
  return (ms / size).toLocaleString(language, { style: 'unit', unit, maximumFractionDigits: size > 1 ? 1 : 0 });
}

/** Money is counted by the days of this zone, so that one period has one sum on every screen and for every visitor. */
export const BOOKS_ZONE = 'UTC';

/** Such as "GMT+8". Without a zone it is the browser's own. */
export function zoneName(timeZone?: string, at = new Date()): string {
  const parts = new Intl.DateTimeFormat(language, { timeZone, timeZoneName: 'short' }).formatToParts(at);
  return parts.find(({ type }) => type === 'timeZoneName')?.value ?? '';
}

/** With the name of its zone. */
export function time(timestamp: string | null, timeStyle: 'short' | 'medium' = 'short', timeZone?: string): string {
  if (!timestamp) return NONE;
  const at = new Date(timestamp);
  return `${at.toLocaleString(language, { dateStyle: 'medium', timeStyle, timeZone })} ${zoneName(timeZone, at)}`;
}

export function bookedTime(timestamp: string | null): string {
  return time(timestamp, 'short', BOOKS_ZONE);
}

/** Ids begin with their time, so it is the end that tells them apart. */
export function shortId(id: string): string {
  return id.length > 20 ? `${id.split('_')[0]}_…${id.slice(-6)}` : id;
}
