import { ALL_TIME, during, GRAINS, type Span, startOf, type Summary } from '../ledger/index.ts';
import { SYSTEM } from '../platform/actor.ts';
import { DAY_MS, earliest, HOUR_MS, later, MINUTE_MS, SECOND_MS } from '../platform/clock.ts';
import { postgresError, type Transaction } from '../platform/database.ts';
import { type Closing, Prisma } from '../platform/generated/client.ts';
import type { Hub } from '../platform/hub.ts';
import { transact } from '../platform/transaction.ts';
import { issueSoon } from './invoices/issuing.ts';
import { SUMMARIES } from './summaries.ts';

/** A month stays open this long after its end, for a commit that was held up and a host whose clock is behind. */
const GRACE_MS = DAY_MS;
const RECORDS_PER_STEP = 20_000;
/** The job gives way after this long, so that a worker can stop. */
const TURN_MS = 3 * SECOND_MS;

/** A summary's rows for a span, as a closing stores them: `grain`, `at`, the keys and the sums. */
export function sumsFromRecords({ keys, sums, records }: Summary, span: Span): Prisma.Sql {
  const [keyList, totals] = [keys.join(), sums.map((sum) => `sum(${sum}) AS ${sum}`).join()].map(Prisma.raw);
  return Prisma.sql`
    SELECT grain::grain, date_trunc(grain, hour) AS at, ${keyList}, ${totals}
    FROM (
      SELECT date_trunc('hour', at) AS hour, ${keyList}, ${totals}
      FROM (${records(during('created_at', span), span)}) AS records GROUP BY 1, ${keyList}
    ) AS hours, unnest(${GRAINS}::text[]) AS grain
    GROUP BY 1, 2, ${keyList}`;
}

async function addToSums(tx: Transaction, summary: Summary, span: Span): Promise<void> {
  const { table, keys, sums } = summary;
  const additions = sums.map((sum) => `${sum} = kept.${sum} + excluded.${sum}`);
  await tx.$executeRaw`
    INSERT INTO ${Prisma.raw(`${table} AS kept (grain, at, ${[...keys, ...sums].join()})`)} ${sumsFromRecords(summary, span)}
    ON CONFLICT (grain, at, ${Prisma.raw(keys.join())}) DO UPDATE SET ${Prisma.raw(additions.join())}`;
}

/** The earliest time in the span by which more than `count` transfers, settlements or tasks were booked, if there is one. */
async function timeAfter(db: Transaction, count: number, span: Span): Promise<Date | null> {
  const nth = (table: string, column: string): Prisma.Sql => Prisma.sql`(
    SELECT ${Prisma.raw(column)} FROM ${Prisma.raw(table)} WHERE ${during(column, span)} ORDER BY 1 OFFSET ${count} LIMIT 1)`;
  const [{ time }] = await db.$queryRaw<[{ time: Date | null }]>`
    SELECT least(${nth('transfers', 'created_at')}, ${nth('settlements', 'settled_at')}, ${nth('settlements', 'completed_at')}) AS time`;
  return time;
}

/** Adds up some more of the month that is being closed. False when there is none, or another process is at it. */
function sumNextStep(hub: Hub, recordsPerStep: number): Promise<boolean> {
  return transact(hub, SYSTEM, async (tx) => {
    const [closing] = await tx.$queryRaw<
      Closing[]
    >`SELECT * FROM closings WHERE closed_at IS NULL FOR UPDATE SKIP LOCKED`;
    if (!closing) return false;
    const { starts_at, ends_at, summed_until: from } = closing;
    const limit = await timeAfter(tx, recordsPerStep, { from, to: ends_at });
    const to = limit ? later(limit, 1) : ends_at;
    for (const summary of SUMMARIES) await addToSums(tx, summary, { from, to });
    const closed_at = to < ends_at ? null : hub.clock.now();
    await tx.closing.update({ where: { starts_at }, data: { summed_until: to, closed_at } });
    if (closed_at) await issueSoon(hub, tx);
    return true;
  });
}

/** The database's clock has to agree that a month is over, so that one host whose clock is ahead closes nothing. */
async function monthToClose(hub: Hub, db: Transaction): Promise<Span | null> {
  const last = await db.closing.findFirst({ orderBy: { starts_at: 'desc' } });
  if (last && !last.closed_at) return null;
  const first = last?.ends_at ?? (await timeAfter(db, 0, ALL_TIME));
  if (!first) return null;
  const [{ now }] = await db.$queryRaw<[{ now: Date }]>`SELECT now()`;
  const month = { from: startOf('month', first), to: startOf('month', first, 1) };
  return later(month.to, GRACE_MS) <= earliest(hub.clock.now(), now) ? month : null;
}

/** From this commit on, nothing can be booked in the next month. False when no month is due. */
async function sealNextMonth(hub: Hub): Promise<boolean> {
  if (!(await monthToClose(hub, hub.db))) return false;
  return transact(hub, SYSTEM, async (tx) => {
    await tx.$executeRaw`SELECT begin_closing()`;
    const month = await monthToClose(hub, tx);
    if (month)
      await tx.closing.create({ data: { starts_at: month.from, ends_at: month.to, summed_until: month.from } });
    return month !== null;
  });
}

/** Takes one step towards closing the oldest month that is due. Any number of processes may. False when it found none to take. */
export async function advanceClosing(hub: Hub, recordsPerStep = RECORDS_PER_STEP): Promise<boolean> {
  return (await sumNextStep(hub, recordsPerStep)) || sealNextMonth(hub);
}

/** Closes every month that is due, however many, and returns when to look again. */
export async function closeBooks(hub: Hub): Promise<Date> {
  try {
    for (const endMs = performance.now() + TURN_MS; performance.now() < endMs;) {
      if (!(await advanceClosing(hub))) return later(hub.clock.now(), HOUR_MS);
    }
    return hub.clock.now();
  } catch (error) {
    // A commit took longer than the others should be kept waiting.
    if (postgresError(error).code === '55P03') return later(hub.clock.now(), MINUTE_MS);
    throw error;
  }
}
