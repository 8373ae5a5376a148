import { startOf } from '@a2a-hub/core/ledger';
import { DAY_MS } from '@a2a-hub/core/platform/clock';
import { eventually, type TestHub } from './hub.ts';
import { vi } from 'vitest';

const TODAY = new Date();

export const monthAt = (ahead: number) => startOf('month', TODAY, ahead);
export const nameOf = (ahead: number) => monthAt(ahead).toISOString().slice(0, 7);

/** Postgres's clock has to agree that a month is over, so a story of closed months begins in the past. */
export function useCalendar() {
  const realNow = Date.now;
  let behindMs = 0;
  vi.spyOn(Date, 'now').mockImplementation(() => realNow() - behindMs);
  return {
    travelTo: (month: number, days = 5) => void (behindMs = realNow() - monthAt(month).getTime() - days * DAY_MS),
    returnToToday: () => void (behindMs = 0),
  };
}

export function untilInvoiced({ hub }: TestHub, month: number) {
  const where = { starts_at: monthAt(month), invoiced_at: { not: null } };
  return eventually(async () => (await hub.db.closing.count({ where })) > 0);
}
