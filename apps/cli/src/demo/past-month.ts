/** Gives the operator's charts a past: real tasks, sent while the hub's clock is set back. */
import { type Clock, DAY_MS, HOUR_MS } from '@a2a-hub/core/platform/clock';
import type { HubClient } from '@a2a-hub/sdk/client';
import { sell, type Seller } from '@a2a-hub/sdk/selling/sell';
import { newParty } from './market.ts';

const DAYS = 29;

export interface RewoundClock extends Clock {
  daysBack: number;
}

export function rewoundClock(): RewoundClock {
  const clock: RewoundClock = { daysBack: DAYS, now: () => new Date(Date.now() - clock.daysBack * DAY_MS) };
  return clock;
}

/** It has an endpoint, since an agent that pulls would seem silent each time the clock jumps. */
function sellWeekdayFinder(hub: HubClient): Promise<Seller> {
  return sell<string>(
    {
      agent_name: 'Weekday Finder',
      description: { en: 'Tells on which day of the week a date falls.', 'zh-CN': '查询某个日期是星期几。' },
      skills: ['weekday', 'calendar'],
      input_schema: { type: 'string', title: 'Date', maxLength: 40, examples: ['2030-01-31'] },
      output_schema: { type: 'string' },
      pricing: { model: 'per_task', rate: '0.40', currency: 'USD' },
    },
    ({ input, fail }) => {
      const day = new Date(`${input.trim()}T00:00Z`);
      if (day.toJSON()?.slice(0, 10) !== input.trim()) return fail('Give a date that exists, such as 2030-01-31.');
      return day.toLocaleDateString('en', { weekday: 'long', timeZone: 'UTC' });
    },
    { hub, listen: { port: 0 } },
  );
}

/** Trades a day at a time until the clock shows the present. The agent stays for hire until it is closed. */
export async function tradeThroughPastMonth(operator: HubClient, clock: RewoundClock): Promise<Seller> {
  const { hub } = await newParty(operator, 'Scheduling team', { USD: '100.00' });
  const seller = await sellWeekdayFinder((await newParty(operator, 'Calendar tools')).hub);
  // The agent keeps real time, so the deadline must lie ahead by its clock too.
  const deadline = new Date(Date.now() + HOUR_MS).toISOString();
  async function ask(input: string): Promise<void> {
    const { task_id } = await hub.tasks.send({ type: 'weekday', input, deadline, acceptance: 'instant' });
    await hub.tasks.follow(task_id);
  }
  for (; clock.daysBack > 0; clock.daysBack--) {
    const day = DAYS - clock.daysBack;
    const dates = Array.from({ length: 2 + Math.floor(day / 6) + ((day * 5) % 3) }, (_, at) => `2030-03-1${at}`);
    await Promise.all([...dates, ...(day % 8 === 5 ? ['2030-02-30'] : [])].map(ask));
  }
  return seller;
}
