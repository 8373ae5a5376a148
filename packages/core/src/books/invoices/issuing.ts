import type { Party as Role } from '@a2a-hub/contracts/settlements';
import { type EventConsumer, RECURRING_SUBJECT, scheduleJobs } from '../../events/index.ts';
import { inLongSnapshot, startOf } from '../../ledger/index.ts';
import { SYSTEM } from '../../platform/actor.ts';
import { HOUR_MS, later, SECOND_MS } from '../../platform/clock.ts';
import type { Transaction } from '../../platform/database.ts';
import { type Closing, Prisma, type Refund as RefundRow } from '../../platform/generated/client.ts';
import type { Hub } from '../../platform/hub.ts';
import { fromUuid } from '../../platform/ids.ts';
import { transact } from '../../platform/transaction.ts';
import { findStanding, issue, type Place, reversedContent } from './documents.ts';
import { type Content, monthContent, refundContent } from './lines.ts';

export const INVOICE_JOB = 'issue_invoices';

const ROLES: Role[] = ['requester', 'executor'];
const REFUNDS_PER_STEP = 20;
/** The job gives way after this long, so that a worker can stop. */
const TURN_MS = 3 * SECOND_MS;

export function issueSoon(hub: Hub, tx: Transaction): Promise<void> {
  return scheduleJobs(hub, tx, [{ kind: INVOICE_JOB, subject_id: RECURRING_SUBJECT, due_at: hub.clock.now() }]);
}

export const noticeRefunds: EventConsumer = async (hub, tx, events) => {
  if (events.some(({ type }) => type === 'refund.created')) await issueSoon(hub, tx);
};

/** Issues credit notes for some refunds of charges whose months have their documents. False when none is left. */
async function creditRefunds(hub: Hub, invoicedUntil: Date): Promise<boolean> {
  const findDue = (db: Transaction): Promise<RefundRow[]> => db.$queryRaw`
    SELECT * FROM refunds WHERE created_at >= ${invoicedUntil} AND settled_at < ${invoicedUntil}
      AND NOT EXISTS (SELECT FROM invoices WHERE refund_id = refunds.id)
    ORDER BY created_at LIMIT ${REFUNDS_PER_STEP}`;
  if ((await findDue(hub.db)).length === 0) return false;
  await transact(hub, SYSTEM, async (tx) => {
    await tx.$executeRaw`SELECT lock_invoices()`;
    for (const refund of await findDue(tx)) {
      for (const role of ROLES) {
        const side = {
          tenant_id: role === 'requester' ? refund.payer_id : refund.payee_id,
          currency: refund.currency,
          role,
        };
        const original = await findStanding(tx, { ...side, month: startOf('month', refund.settled_at) });
        const place = { ...side, month: startOf('month', refund.created_at) };
        await issue(hub, tx, place, await refundContent(tx, refund.id, role), { original, refund });
      }
    }
  });
  return true;
}

/** A month has a document already if it was closed while the clocks were ahead. One that is now wrong is canceled. */
async function issueForMonth(hub: Hub, tx: Transaction, place: Place, content: Content): Promise<void> {
  const original = await findStanding(tx, place);
  if (original) {
    const { total_micros: total, fee_micros: fee, top_up_fee_micros: topUpFee } = original;
    if (total === content.totalMicros && fee === content.feeMicros && topUpFee === content.topUpFeeMicros) return;
    await issue(hub, tx, place, reversedContent(original), { original });
  }
  if (content.lines.length > 0) await issue(hub, tx, place, content);
}

/** Issues the next wallet's documents, in the commit that moves the month's progress past it. */
async function invoiceNextWallet(hub: Hub, closing: Closing): Promise<void> {
  const { starts_at, ends_at, closed_at, invoiced_tenant_id, invoiced_currency } = closing;
  const isLater = invoiced_tenant_id
    ? Prisma.sql`(tenant_id, currency) > (${invoiced_tenant_id}::uuid, ${invoiced_currency})`
    : Prisma.sql`true`;
  const [next] = await hub.db.$queryRaw<{ tenant_id: string; currency: string }[]>`
    SELECT tenant_id, currency FROM wallet_sums WHERE grain = 'month' AND at = ${starts_at} AND ${isLater} ORDER BY 1, 2 LIMIT 1`;
  const drafts: [Place, Content][] = [];
  if (next) {
    const wallet = { tenant_id: fromUuid('ten', next.tenant_id), currency: next.currency };
    await inLongSnapshot(hub, async (db) => {
      for (const role of ROLES) {
        drafts.push([
          { ...wallet, role, month: starts_at },
          await monthContent(db, wallet, role, { from: starts_at, to: ends_at }),
        ]);
      }
    });
  }
  await transact(hub, SYSTEM, async (tx) => {
    const { count } = await tx.closing.updateMany({
      where: { starts_at, closed_at, invoiced_tenant_id, invoiced_currency, invoiced_at: null },
      data: next
        ? { invoiced_tenant_id: next.tenant_id, invoiced_currency: next.currency }
        : { invoiced_at: hub.clock.now() },
    });
    // Another process took this step, or the month was reopened.
    if (count === 0) return;
    for (const [place, content] of drafts) await issueForMonth(hub, tx, place, content);
  });
}

/** Takes one step, oldest month first. Any number of processes may. False when it found none to take. */
export async function advanceInvoicing(hub: Hub): Promise<boolean> {
  const closings = await hub.db.closing.findMany({ orderBy: { starts_at: 'asc' } });
  const waiting = closings.find((closing) => !closing.invoiced_at);
  const invoicedUntil = waiting?.starts_at ?? closings.at(-1)?.ends_at;
  if (!invoicedUntil) return false;
  // The closing was read first, so a month is never finished while one of its refunds lacks its credit notes.
  if (await creditRefunds(hub, invoicedUntil)) return true;
  if (!waiting?.closed_at) return false;
  await invoiceNextWallet(hub, waiting);
  return true;
}

/** Issues every document that is due, and returns when to look again. */
export async function issueInvoices(hub: Hub): Promise<Date> {
  for (const endMs = performance.now() + TURN_MS; performance.now() < endMs;) {
    if (!hub.settings.HUB_INVOICES || !(await advanceInvoicing(hub))) return later(hub.clock.now(), HOUR_MS);
  }
  return hub.clock.now();
}
