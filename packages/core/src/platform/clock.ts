export const SECOND_MS = 1000;
export const MINUTE_MS = 60 * SECOND_MS;
export const HOUR_MS = 60 * MINUTE_MS;
export const DAY_MS = 24 * HOUR_MS;

/** Every stored time and every timer reads this clock and never the database's, so that tests can move it. */
export interface Clock {
  now(): Date;
}

export const systemClock: Clock = { now: () => new Date() };

export function later(time: Date, ms: number): Date {
  return new Date(time.getTime() + ms);
}

export function earliest(first: Date, ...others: (Date | null | undefined)[]): Date {
  return others.reduce<Date>((soonest, time) => (time && time < soonest ? time : soonest), first);
}

let spelled = { ms: NaN, text: '' };

/** `toISOString`, which is slow, once for a run of equal times: the rows of one change share theirs. */
export function isoTime(time: Date): string {
  if (time.getTime() !== spelled.ms) spelled = { ms: time.getTime(), text: time.toISOString() };
  return spelled.text;
}
