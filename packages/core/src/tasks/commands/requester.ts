import type { Credentials } from '@a2a-hub/contracts/caller';
import type { MessageContent } from '@a2a-hub/contracts/content';
import { formatAmount } from '@a2a-hub/contracts/decimal';
import { type AcceptTerms, type Cancellation, type CancelTerms, WHOLE_SHARE } from '@a2a-hub/contracts/settlements';
import type { Task } from '@a2a-hub/contracts/tasks';
import { getVersion } from '../../agents/index.ts';
import { type Actor, isOperator, requireHirer } from '../../platform/actor.ts';
import { HubError, notFound } from '../../platform/errors.ts';
import type { Hub } from '../../platform/hub.ts';
import { attachInput } from './attachments.ts';
import { commandTask } from './command.ts';
import { hasAny, keepCredentials } from './credentials.ts';
import { cancelWork } from './delivery.ts';
import { endDispute } from '../machine/disputes.ts';
import { type Draft, draftOf } from '../machine/draft.ts';
import { requireRequester } from './parties.ts';
import { getTask } from '../views/reading.ts';
import { reserveResendKey, firstSend, resendKey } from '../store/resends.ts';
import { accept } from '../machine/settlement.ts';
import { loadState } from '../store/states.ts';
import { answer } from '../machine/work.ts';

/** Answers the agent's question. The same message with the same `messageId` is taken once. */
export async function answerTask(
  hub: Hub,
  actor: Actor,
  taskId: string,
  message: MessageContent,
  credentials?: Credentials,
): Promise<Task> {
  const key = resendKey(requireHirer(actor, 'tasks:send'), taskId, message);
  try {
    return await commandTask(hub, actor, taskId, async (draft) => {
      requireRequester(actor, draft);
      answer(draft, { ...message, parts: await attachInput(hub, actor, message.parts, draft.task.parent_task_id) });
      if (hasAny(credentials)) {
        const { forwardHeaders } = await getVersion(hub, draft.attempt.agent_version_id);
        keepCredentials(hub, draft, forwardHeaders, credentials);
      }
      reserveResendKey(draft, key);
    });
  } catch (error) {
    if (error instanceof HubError && (await firstSend(hub, key))) return getTask(hub, actor, taskId);
    throw error;
  }
}

/** The operator may cancel too. Cancelling again does no harm. */
async function decideCancel(hub: Hub, draft: Draft): Promise<void> {
  if (!isOperator(draft.actor)) requireRequester(draft.actor, draft);
  if (draft.task.status !== 'canceled') await cancelWork(hub, draft);
}

export function cancelTask(hub: Hub, actor: Actor, taskId: string, { max_charge }: CancelTerms = {}): Promise<Task> {
  return commandTask(hub, actor, taskId, async (draft) => {
    const wasRunning = draft.task.status !== 'canceled';
    await decideCancel(hub, draft);
    const { amount_micros, currency } = draft.settlement;
    if (!wasRunning || max_charge === undefined || amount_micros <= max_charge) return;
    const amount = formatAmount(amount_micros);
    const detail = `Output has arrived, so canceling costs ${amount} ${currency}. The task goes on. Read it, and decide again.`;
    throw new HubError('charge_changed', detail, { amount, currency });
  });
}

/** Decides the cancellation and does not commit it, so the amount is the one that `cancelTask` would charge. */
export async function quoteCancellation(hub: Hub, actor: Actor, taskId: string): Promise<Cancellation> {
  const state = await loadState(hub, taskId);
  if (!state) throw notFound('task');
  const draft = draftOf(state, actor, hub.clock.now());
  await decideCancel(hub, draft);
  const { amount_micros: owedMicros, currency } = draft.settlement;
  const refund = formatAmount(state.settlement.amount_micros - owedMicros);
  return { task_id: taskId, amount: formatAmount(owedMicros), refund, currency };
}

/** Releases the money, which also withdraws a dispute. Accepting what is already paid does no harm. */
export function acceptTask(hub: Hub, actor: Actor, taskId: string, terms?: AcceptTerms): Promise<Task> {
  return commandTask(hub, actor, taskId, (draft) => {
    requireRequester(actor, draft);
    if (draft.settlement.status === 'disputed' && terms?.keep_dispute) {
      throw new HubError(
        'dispute_open',
        'The charge is in dispute, and accepting would withdraw it. Nothing was paid.',
      );
    }
    if (draft.settlement.status === 'disputed') endDispute(draft, 'withdrawal', WHOLE_SHARE);
    else if (draft.settlement.status !== 'settled') accept(draft);
  });
}
