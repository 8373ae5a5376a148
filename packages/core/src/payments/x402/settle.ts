// Takes a verified payment to its outcome. It runs under the top-up's job lock, so one process at a time asks the
// facilitator, and it writes down that it is asking before it does.
import { SYSTEM } from '../../platform/actor.ts';
import { DAY_MS, later, MINUTE_MS, SECOND_MS } from '../../platform/clock.ts';
import type { Prisma } from '../../platform/generated/client.ts';
import type { Hub } from '../../platform/hub.ts';
import { transact } from '../../platform/transaction.ts';
import { findOnChain } from './chain.ts';
import { settle, verify } from './facilitator.ts';
import type { Submission } from './payload.ts';
import { creditPayment, failPayment, type PaymentRecord, type Proof, WITH_TOP_UP } from './records.ts';

/** Facilitators word it differently, such as `invalid_exact_evm_nonce_already_used`. */
const ALREADY_USED = /already.?(used|settled)|(nonce|authorization).*used/i;

type Next = Date | null;

async function note(
  hub: Hub,
  { top_up_id }: PaymentRecord,
  data: Prisma.X402PaymentUpdateManyMutationInput,
): Promise<void> {
  await hub.db.x402Payment.updateMany({ where: { top_up_id, top_up: { status: 'pending' } }, data });
}

async function credit(hub: Hub, row: PaymentRecord, proof: Proof, transaction: string | null): Promise<Next> {
  await transact(hub, SYSTEM, (tx) => creditPayment(hub, tx, SYSTEM, row.top_up_id, proof, transaction));
  return null;
}

async function fail(hub: Hub, row: PaymentRecord, reason: string | null, isWatched = false): Promise<Next> {
  await transact(hub, SYSTEM, (tx) => failPayment(tx, row.top_up_id, reason, isWatched));
  return isWatched ? row.give_up_at : null;
}

async function leaveToOperator(hub: Hub, row: PaymentRecord): Promise<Next> {
  await note(hub, row, { needs_review: true });
  hub.log.error(
    { top_up_id: row.top_up_id },
    'the outcome of an x402 payment is unknown, so the operator has to decide it',
  );
  return later(hub.clock.now(), DAY_MS);
}

function soon(hub: Hub, { tries }: PaymentRecord): Next {
  return later(hub.clock.now(), Math.min(2 ** tries * SECOND_MS, MINUTE_MS / 2));
}

/**
 * A lost answer, and then "already used", nearly always means that the transfer was made. But a canceled authorization
 * is "used" too. So it counts only at the second try, before the payer has been told of the doubt, and only after
 * silence, since a payer can bring a refusal about. The day's limit bounds what a payer wins by canceling on a guess.
 */
async function creditUnproven(hub: Hub, row: PaymentRecord): Promise<Next> {
  if (row.tries > 1 || row.failure !== null) return leaveToOperator(hub, row);
  const { currency, amount_micros: micros } = row.top_up;
  const isCredited = await transact(hub, SYSTEM, async (tx) => {
    await tx.$executeRaw`SELECT pg_advisory_xact_lock(hashtext('x402 unproven'))`;
    const where = { currency, x402: { proof: 'unproven' }, paid_at: { gt: later(hub.clock.now(), -DAY_MS) } };
    const { _sum: sum } = await tx.topUp.aggregate({ where, _sum: { amount_micros: true } });
    if ((sum.amount_micros ?? 0n) + micros > hub.settings.HUB_X402_UNPROVEN_LIMIT) return false;
    await creditPayment(hub, tx, SYSTEM, row.top_up_id, 'unproven', null);
    return true;
  });
  if (!isCredited) return leaveToOperator(hub, row);
  hub.log.warn({ top_up_id: row.top_up_id }, 'an x402 payment was credited without proof. Set HUB_X402_RPC_URL.');
  return null;
}

/** A refusal after a lost answer may only mean that the earlier try worked. */
async function afterDoubtfulRefusal(hub: Hub, row: PaymentRecord, payment: Submission, reason: string): Promise<Next> {
  await note(hub, row, { failure: reason });
  if (hub.settings.HUB_X402_RPC_URL) return soon(hub, row);
  if (ALREADY_USED.test(reason)) return creditUnproven(hub, row);
  const verdict = await verify(hub, payment);
  return verdict.kind === 'refused' && ALREADY_USED.test(verdict.reason) ? creditUnproven(hub, row) : soon(hub, row);
}

async function askToSettle(hub: Hub, row: PaymentRecord, payment: Submission): Promise<Next> {
  await note(hub, row, { in_doubt: true, tries: { increment: 1 } });
  const answer = await settle(hub, payment);
  if (answer.kind === 'settled') return credit(hub, row, 'facilitator', answer.transaction);
  if (answer.kind === 'unsent') await note(hub, row, { in_doubt: row.in_doubt });
  if (answer.kind === 'undecided') await note(hub, row, { failure: answer.reason });
  if (answer.kind !== 'refused') return soon(hub, row);
  if (row.in_doubt) return afterDoubtfulRefusal(hub, row, payment, answer.reason);
  // Anyone who has seen an authorization can carry it out, so the tokens may arrive although the facilitator refused.
  const found = await findOnChain(hub, payment, row.first_block);
  if (found?.kind === 'settled') return credit(hub, row, 'chain', found.transaction);
  return fail(hub, row, answer.reason, hub.settings.HUB_X402_RPC_URL !== undefined && found?.kind !== 'lapsed');
}

/** One step for a top-up that is pending, or that failed and is still watched. Returns when to take the next. */
export async function settlePayment(hub: Hub, id: string): Promise<Next> {
  const row = await hub.db.x402Payment.findUnique({ where: { top_up_id: id }, include: WITH_TOP_UP });
  if (!row?.payload) return null;
  const payment = row.payload as unknown as Submission;
  const hasFailed = row.top_up.status === 'failed';
  const isOver = row.needs_review || hub.clock.now() >= row.give_up_at || !hub.settings.HUB_X402_FACILITATOR_URL;

  const found = row.in_doubt || hasFailed || isOver ? await findOnChain(hub, payment, row.first_block) : null;
  if (found?.kind === 'settled') return credit(hub, row, 'chain', found.transaction);
  if (found?.kind === 'lapsed') return fail(hub, row, null);
  if (hasFailed) return isOver ? fail(hub, row, null) : row.give_up_at;
  if (!isOver) return askToSettle(hub, row, payment);
  return row.in_doubt ? leaveToOperator(hub, row) : fail(hub, row, 'facilitator_unreachable');
}
