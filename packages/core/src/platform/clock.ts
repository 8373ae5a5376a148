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

const SPELLED_SECONDS = 64;
const spelled = new Map<number, string>();

/** `toISOString` is slow, and the times of a busy moment fall in few seconds, so it is called once for each second. */
export function isoTime(time: Date): string {
  const second = Math.floor(time.getTime() / SECOND_MS);
  let start = spelled.get(second);
  if (start === undefined) {
    if (spelled.size === SPELLED_SECONDS) spelled.clear();
    spelled.set(second, (start = time.toISOString().slice(0, -'000Z'.length)));
  }
  return `${start}${String(time.getTime() - second * SECOND_MS).padStart(3, '0')}Z`;
}
