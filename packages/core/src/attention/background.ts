import type { Background, EventConsumer, FedEvent } from '../events/index.ts';
import { hasMail, LOOK_JOB, lookSoon } from '../mail/index.ts';
import { OPERATOR_ID } from '../platform/actor.ts';
import type { Hub } from '../platform/hub.ts';
import { partiesToDisputes } from '../tasks/index.ts';
import { look } from './look.ts';
import { newlyLow } from './money-needs.ts';

const ALSO_FOR_OPERATOR = new Set([
  'settlement.disputed',
  'agent.status_changed',
  'agent.review_requested',
  'agent.approved',
  'agent.rejected',
  'report.created',
]);

/** Whose list an event may have changed. The first of a task's or a subscription's audience is its payer. */
function ownersAffectedBy({ type, data, audience }: FedEvent): string[] {
  if (ALSO_FOR_OPERATOR.has(type)) return [...audience, OPERATOR_ID];
  if (['settlement.statement_added', 'payout.failed', 'wallet.credited'].includes(type)) return audience;
  const asks = (type === 'task.auth_required' && data.approval) || (type === 'task.input_required' && data.offer);
  return asks || type.startsWith('subscription.') ? audience.slice(0, 1) : [];
}

/** The events after which their first tenant may have less to spend. */
const SPENDING = new Set(['task.submitted', 'task.approved', 'task.reassigned', 'settlement.held', 'wallet.debited']);

const noticeNeeds: EventConsumer = async (hub, tx, events) => {
  if (!hasMail(hub.settings)) return;
  const spenders = events.flatMap(({ type, data, audience }) => {
    if (type === 'refund.created') return audience;
    return SPENDING.has(type) || data.offer ? audience.slice(0, 1) : [];
  });
  const low = await newlyLow(tx, [...new Set(spenders)]);
  await lookSoon(hub, tx, new Set([...events.flatMap(ownersAffectedBy), ...low]));
};

/** While mail was off, nothing set the timers that warn of a dispute's end and of a subscription's. */
async function catchUp(hub: Hub): Promise<void> {
  const untended = await hub.db.$queryRaw<{ id: string }[]>`
    SELECT id FROM (
      SELECT tenant_id FROM subscriptions WHERE live AND renews UNION SELECT unnest(${await partiesToDisputes(hub.db)}::text[])
    ) AS owner (id) WHERE NOT EXISTS (SELECT FROM outbox WHERE kind = ${LOOK_JOB} AND subject_id = owner.id)`;
  await lookSoon(hub, hub.db, [OPERATOR_ID, ...untended.map(({ id }) => id)]);
}

export const background: Background = {
  jobs: { [LOOK_JOB]: look },
  consumers: [noticeNeeds],
  start(hub) {
    const caughtUp = hasMail(hub.settings)
      ? catchUp(hub).catch((error: unknown) => hub.log.error({ err: error }, 'cannot set the timers of mail'))
      : Promise.resolve();
    return () => caughtUp;
  },
};
