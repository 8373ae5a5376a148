import { WEBHOOK_LIMITS } from '@a2a-hub/contracts/webhooks';
import { LRUCache } from 'lru-cache';
import type { JobHandler } from '../events/index.ts';
import { OPERATOR_ID, SYSTEM } from '../platform/actor.ts';
import { DAY_MS, later, SECOND_MS } from '../platform/clock.ts';
import { prepared, type Transaction } from '../platform/database.ts';
import type { Delivery, Webhook } from '../platform/generated/client.ts';
import { type Hub, perHub } from '../platform/hub.ts';
import { rowsJson } from '../platform/json.ts';
import { transact } from '../platform/transaction.ts';
import { groupByParty } from '../platform/turns.ts';
import { lockoutsOf, pausedEnd } from '../tenants/index.ts';
import { parcelOf, pauseAfter, post } from './attempt.ts';
import { inTurn } from './pacing.ts';
import { giveUpOn } from './queue.ts';
import { disableWebhook } from './webhooks.ts';
import { sizesAround } from '../tasks/index.ts';

const DELIVERIES_PER_ROUND = { least: 32, most: 256 };
const CALLS_AT_ONCE = 16;
/** A round starts no call after this long, so that its outcomes are recorded and its worker can stop. */
const ROUND_MS = SECOND_MS;
const DISABLE_AFTER_MS = 5 * DAY_MS;
const ATTEMPTS_KEPT = 24;
const GONE = 410;

/** A push waits while an earlier one to the same config is being retried. */
const SENDABLE = `
  FROM deliveries d WHERE channel = $1 AND status = 'pending' AND NOT (kind = 'push' AND EXISTS (
    SELECT FROM deliveries earlier WHERE earlier.target_id = d.target_id AND earlier.seq < d.seq
      AND earlier.status = 'pending' AND earlier.kind = 'push' AND earlier.failures > 0))`;
/** About the most that a delivery's body can hold of its task. */
const BODY_BYTES = `coalesce((
  SELECT CASE WHEN due.kind <> 'push' THEN least(content_bytes, ${WEBHOOK_LIMITS.inlineContentBytes})
    WHEN (SELECT version FROM push_configs WHERE id = due.target_id) = '0.3' THEN task_bytes ELSE event_bytes END
  FROM ${sizesAround('due.subject_id', 'due.seq')} AS sizes), 0)`;

type Due = Delivery & { body_bytes: number };

/** A first try is due whatever the clock says, since the clock may have stepped back. */
const selectDue = prepared<Due>(
  'due_deliveries',
  `SELECT *, ${BODY_BYTES} AS body_bytes
   FROM (SELECT * ${SENDABLE} ORDER BY next_attempt_at, id LIMIT $3) AS due
   WHERE next_attempt_at <= $2 OR failures = 0 ORDER BY next_attempt_at, id`,
);
const selectNext = prepared<{ next_attempt_at: Date }>(
  'next_delivery',
  `SELECT CASE WHEN failures = 0 THEN $2 ELSE next_attempt_at END AS next_attempt_at
   ${SENDABLE} ORDER BY d.next_attempt_at LIMIT 1`,
);

interface Outcome extends Pick<Delivery, 'id' | 'url' | 'status' | 'failures' | 'attempts' | 'next_attempt_at'> {
  target_id: string;
  /** Nothing else that waits for this receiver is sent. */
  closes: boolean;
}

async function tryOnce(hub: Hub, delivery: Delivery, built: () => void): Promise<Outcome> {
  const { id, target_id, url, failures, attempts: earlier } = delivery;
  const ended = { id, target_id, url, failures, attempts: earlier, next_attempt_at: null, closes: false };
  const parcel = await parcelOf(hub, delivery);
  if (!parcel) return { ...ended, status: 'failed' };
  built();
  const { attempt, retryAfterMs } = await post(hub, delivery, parcel);
  const attempts = [...(earlier as object[]), attempt].slice(-ATTEMPTS_KEPT);
  if (attempt.error === null) return { ...ended, attempts, status: 'delivered' };

  const failed = { ...ended, attempts, failures: failures + 1, status: 'failed' };
  if (attempt.status_code === GONE) return { ...failed, closes: true };
  const pauseMs = pauseAfter(failed.failures, retryAfterMs);
  if (pauseMs === null) return { ...failed, closes: delivery.kind === 'push' };
  return { ...failed, status: 'pending', next_attempt_at: later(hub.clock.now(), pauseMs) };
}

/** The events of one subject go to one receiver in turn. Different subjects go side by side. */
function linesOf(due: Due[]): Due[][] {
  const lines = groupByParty(due, ({ target_id, subject_id }) => `${target_id} ${subject_id}`);
  return [...lines.values()].map((line) => line.sort((one, other) => one.seq - other.seq));
}

/** Adds to `outcomes` as it goes, and ends only after every call has, so that a throw loses none of them. */
async function sendRound(hub: Hub, due: Due[], outcomes: Outcome[]): Promise<void> {
  const endMs = performance.now() + ROUND_MS;
  const closed = new Set<string>();
  let begun = 0;
  const lines = linesOf(due).values();
  const isOver = ({ target_id }: Due): boolean => performance.now() > endMs || closed.has(target_id);
  async function serve(): Promise<void> {
    for (const line of lines) {
      for (const delivery of line) {
        if (isOver(delivery)) break;
        const outcome = await inTurn(hub, delivery.tenant_id, delivery.body_bytes, async (built) =>
          // A round's first call is made however long it waited for its turn, so that every round gets somewhere.
          begun++ > 0 && isOver(delivery) ? null : tryOnce(hub, delivery, built),
        );
        if (!outcome) break;
        outcomes.push(outcome);
        if (outcome.closes) closed.add(delivery.target_id);
        if (delivery.kind === 'push' && outcome.status === 'pending') break;
      }
    }
  }
  const results = await Promise.allSettled(Array.from({ length: CALLS_AT_ONCE }, serve));
  for (const result of results) if (result.status === 'rejected') throw result.reason;
}

/** A suspended tenant cannot mend its webhook, so that time does not count. */
async function disablingTime(tx: Transaction, { tenant_id }: Webhook, failingSince: Date): Promise<Date> {
  if (tenant_id === OPERATOR_ID) return later(failingSince, DISABLE_AFTER_MS);
  const tenant = await tx.tenant.findUniqueOrThrow({ where: { id: tenant_id } });
  return pausedEnd(failingSince, DISABLE_AFTER_MS, lockoutsOf(tenant));
}

async function judgeWebhook(hub: Hub, tx: Transaction, webhook: Webhook, outcomes: Outcome[]): Promise<void> {
  const { id, url, failing_since: since } = webhook;
  const worked = outcomes.some(({ status }) => status === 'delivered');
  const gone = outcomes.some(({ closes }) => closes);
  if (worked && !gone && !since && !webhook.test_failed) return;
  const now = hub.clock.now();
  // What an old URL answered says nothing of the one that has replaced it.
  const where = { id, url, failing_since: since };
  const data = worked ? { failing_since: null, test_failed: false } : { failing_since: since ?? now };
  const { count } = await tx.webhook.updateMany({ where, data });
  if (count === 0) return;
  if (gone) await disableWebhook(hub, tx, id, 'gone');
  else if (!worked && since && (await disablingTime(tx, webhook, since)) <= now)
    await disableWebhook(hub, tx, id, 'failing');
}

async function record(hub: Hub, webhook: Webhook | null, outcomes: Outcome[]): Promise<void> {
  if (outcomes.length === 0) return;
  await transact(hub, SYSTEM, async (tx) => {
    // One that was given up on during its call is not brought back by that call's failure.
    await tx.$executeRaw`
      UPDATE deliveries d SET url = o.url, failures = o.failures, attempts = o.attempts,
        status = CASE WHEN o.status = 'pending' THEN d.status ELSE o.status END,
        next_attempt_at = CASE WHEN d.status = 'pending' THEN o.next_attempt_at END
      FROM jsonb_populate_recordset(NULL::deliveries, ${rowsJson(outcomes)}::jsonb) o
      WHERE d.id = o.id AND d.id = ANY (${outcomes.map(({ id }) => id)})`;
    if (webhook) return judgeWebhook(hub, tx, webhook, outcomes);
    for (const { target_id, closes } of outcomes) if (closes) await giveUpOn(tx, target_id);
  });
}

/** How many deliveries each channel's last round got through. Reading many more than that would be wasted. */
const pacesOf = perHub(() => new LRUCache<string, number>({ max: 10_000 }));

/** Sends one round of a channel's deliveries. After a crash the round is sent again, under the same ids. */
export const deliverDue: JobHandler = async (hub, channel, stepAside) => {
  const { least, most } = DELIVERIES_PER_ROUND;
  const limit = Math.min(Math.max(2 * (pacesOf(hub).get(channel) ?? 0), least), most);
  let due = await selectDue(hub, channel, hub.clock.now(), limit);
  let webhook: Webhook | null = null;
  if (due[0]?.kind === 'webhook') {
    webhook = await hub.db.webhook.findUnique({ where: { id: channel } });
    if (webhook?.disabled_reason !== null) return giveUpOn(hub.db, channel).then(() => null);
    const { url } = webhook;
    due = due.map((delivery) => ({ ...delivery, url }));
  }
  const outcomes: Outcome[] = [];
  stepAside();
  await sendRound(hub, due, outcomes).finally(() => record(hub, webhook, outcomes));
  pacesOf(hub).set(channel, outcomes.length);
  const [next] = await selectNext(hub, channel, hub.clock.now());
  return next?.next_attempt_at ?? null;
};
