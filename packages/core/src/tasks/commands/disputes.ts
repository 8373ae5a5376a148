import { say } from '@a2a-hub/contracts/reasons';
import type {
  AddStatement,
  ConcedeDispute,
  OpenDispute,
  ResolveDispute,
  Settlement,
} from '@a2a-hub/contracts/settlements';
import type { Task } from '@a2a-hub/contracts/tasks';
import { type Actor, requireOperator, requireHirer } from '../../platform/actor.ts';
import { HubError, notFound } from '../../platform/errors.ts';
import type { Hub } from '../../platform/hub.ts';
import { resultReservations } from '../../platform/idempotency.ts';
import { commandTask } from './command.ts';
import { changeTask } from '../store/commit.ts';
import { addStatement, endDispute, openDispute } from '../machine/disputes.ts';
import { type Draft, invalidState } from '../machine/draft.ts';
import { reachesTask, requested, requireExecutor, requireRequester } from './parties.ts';
import { settlementView } from '../views/settlement.ts';
import { loadSettlement } from '../store/settlements.ts';

export function disputeTask(hub: Hub, actor: Actor, taskId: string, { reason }: OpenDispute): Promise<Task> {
  return commandTask(hub, actor, taskId, (draft) => {
    requireRequester(actor, draft);
    openDispute(draft, reason);
  });
}

/** `tenantId` is null for the operator, who sees every settlement. */
async function commandSettlement(
  hub: Hub,
  actor: Actor,
  tenantId: string | null,
  settlementId: string,
  decide: (draft: Draft) => void | Promise<void>,
): Promise<Settlement> {
  const row = await loadSettlement(hub, settlementId);
  if (!row || (tenantId !== null && tenantId !== row.payer_id && tenantId !== row.payee_id))
    throw notFound('settlement');
  if (!(await reachesTask(hub, actor, row.task_id))) throw notFound('settlement');
  if (row.task_id === null) throw invalidState(say('period_has_no_dispute'));
  const { settlement } = await changeTask(hub, actor, row.task_id, async (draft) => {
    await decide(draft);
    draft.reservations.push(...resultReservations(hub, actor, () => settlementView(draft.settlement)));
  });
  return settlementView(settlement);
}

export function stateCase(
  hub: Hub,
  actor: Actor,
  settlementId: string,
  { message }: AddStatement,
): Promise<Settlement> {
  return commandSettlement(
    hub,
    actor,
    requireHirer(actor, 'tasks:send', 'tasks:execute'),
    settlementId,
    async (draft) => {
      const party = requested(actor, draft) ? 'requester' : 'executor';
      if (party === 'requester') requireRequester(actor, draft);
      else await requireExecutor(hub, actor, draft);
      addStatement(draft, party, message);
    },
  );
}

/** The executor gives the whole charge back. */
export function concedeDispute(
  hub: Hub,
  actor: Actor,
  settlementId: string,
  { note }: ConcedeDispute,
): Promise<Settlement> {
  return commandSettlement(hub, actor, requireHirer(actor, 'tasks:execute'), settlementId, async (draft) => {
    await requireExecutor(hub, actor, draft);
    endDispute(draft, 'concession', 0n, note);
  });
}

export function resolveDispute(
  hub: Hub,
  actor: Actor,
  settlementId: string,
  ruling: ResolveDispute,
): Promise<Settlement> {
  requireOperator(actor);
  return commandSettlement(hub, actor, null, settlementId, (draft) => {
    endDispute(draft, 'operator', ruling.executor_share, ruling.note);
    const statements = draft.settlement.dispute?.statements.length ?? 0;
    if (statements <= (ruling.statements_seen ?? statements)) return;
    throw new HubError('statement_unseen', 'A party has added a statement. Read it, and rule again.', { statements });
  });
}
