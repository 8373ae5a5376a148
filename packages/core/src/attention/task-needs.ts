import { ITEMS_PER_KIND } from '@a2a-hub/contracts/attention';
import { formatAmount } from '@a2a-hub/contracts/decimal';
import { say } from '@a2a-hub/contracts/reasons';
import { DAY_MS, later } from '../platform/clock.ts';
import { disputesAgainst, openOffers, pendingApprovals } from '../tasks/index.ts';
import type { Need, Source } from './need.ts';

const ENDING_MS = 3 * DAY_MS;

/** A dispute needs the party that silence would cost it, and the operator. */
export const disputes: Source = async (hub, tenantId) => {
  const open = await disputesAgainst(hub.db, tenantId, ITEMS_PER_KIND);
  const needs = open.map(({ settlement_id, micros, currency, is_answered, ends_at }): Need => {
    const ofParty = is_answered ? 'needs_dispute_reply' : 'needs_dispute_answer';
    const values = { amount: formatAmount(micros), currency, time: ends_at.toISOString() };
    return {
      kind: later(ends_at, -ENDING_MS) <= hub.clock.now() ? 'dispute_ending' : 'dispute',
      subject_id: settlement_id,
      said: say(tenantId ? ofParty : 'needs_dispute_ruling', values),
      path: `/settlements/${settlement_id}`,
      due_at: ends_at,
      scope: is_answered ? 'tasks:send' : 'tasks:execute',
    };
  });
  return { needs, changesAt: open.map(({ ends_at }) => later(ends_at, -ENDING_MS)) };
};

export const approvals: Source<string> = async (hub, tenantId) => ({
  needs: (await pendingApprovals(hub.db, tenantId, ITEMS_PER_KIND)).map((row) => ({
    kind: 'approval',
    subject_id: row.task_id,
    occasion: row.asked_at.toISOString(),
    said: say('needs_approval', {
      amount: formatAmount(row.micros),
      currency: row.currency,
      time: row.deadline.toISOString(),
    }),
    path: `/tasks/${row.task_id}`,
    due_at: row.deadline,
    scope: 'billing',
  })),
});

export const offers: Source<string> = async (hub, tenantId) => ({
  needs: (await openOffers(hub.db, tenantId, ITEMS_PER_KIND)).map(
    ({ task_id, offer_id, amount, currency, deadline }) => {
      const time = deadline.toISOString();
      return {
        kind: 'offer',
        subject_id: task_id,
        occasion: offer_id,
        said: amount ? say('needs_offer_answer', { amount, currency, time }) : say('needs_extension_answer', { time }),
        path: `/tasks/${task_id}`,
        due_at: deadline,
        scope: 'tasks:send',
      };
    },
  ),
});
