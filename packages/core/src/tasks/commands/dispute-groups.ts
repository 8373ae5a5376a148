/** Answers or ends all the disputes of a batch at once. Each is its own commit, so a repeat finishes what a crash left. */
import type { Page, PageQuery } from '@a2a-hub/contracts/common';
import { formatAmount } from '@a2a-hub/contracts/decimal';
import type {
  DisputeGroup,
  GroupChoice,
  GroupConcession,
  GroupProgress,
  GroupRuling,
  GroupStatement,
} from '@a2a-hub/contracts/dispute-groups';
import { z } from 'zod';
import { type Actor, hasScope, readableTenant, requireOperator, requireTenant } from '../../platform/actor.ts';
import { SECOND_MS } from '../../platform/clock.ts';
import { HubError, notFound } from '../../platform/errors.ts';
import type { Hub } from '../../platform/hub.ts';
import { decodeCursor, toPage } from '../../platform/pages.ts';
import { addStatement, endDispute } from '../machine/disputes.ts';
import type { Draft } from '../machine/draft.ts';
import { changeTask } from '../store/commit.ts';
import {
  findDisputeGroups,
  findGroupTasks,
  type GroupFilter,
  hasTaskInBatch,
  type Sides,
} from '../store/dispute-groups.ts';

const DISPUTES_AT_ONCE = 32;
const TURN_MS = 20 * SECOND_MS;

/** The sides on which a tenant's credential has the scope to act, or with `read` to look. */
function sidesOf(actor: Actor, tenantId: string | undefined, mayRead = false): Sides {
  return {
    requesterId: mayRead || hasScope(actor, 'tasks:send') ? tenantId : undefined,
    executorId: mayRead || hasScope(actor, 'tasks:execute') ? tenantId : undefined,
  };
}

export async function listDisputeGroups(hub: Hub, actor: Actor, query: PageQuery): Promise<Page<DisputeGroup>> {
  const sides = sidesOf(actor, readableTenant(actor, 'read', 'tasks:send', 'tasks:execute'), hasScope(actor, 'read'));
  const as_of = hub.clock.now().toISOString();
  const before = decodeCursor(query.cursor, z.tuple([z.string(), z.string()]));
  const rows = await findDisputeGroups(hub.db, sides, before, query.limit + 1);
  const page = toPage(rows, query.limit, (row) => [row.batch_id, row.agent_id]);
  const items = page.items.map(({ amount_micros, ...row }) => ({ ...row, amount: formatAmount(amount_micros), as_of }));
  return { ...page, items };
}

/** False when the dispute has ended, or has moved on, since it was found. */
async function decideOne(
  hub: Hub,
  actor: Actor,
  id: string,
  asOf: Date,
  decide: (draft: Draft) => void,
): Promise<boolean> {
  let changed = false;
  try {
    await changeTask(hub, actor, id, (draft) => {
      const latest = draft.settlement.dispute?.statements.at(-1);
      changed = !latest || new Date(latest.created_at) <= asOf;
      if (changed) decide(draft);
    });
  } catch (error) {
    if (error instanceof HubError && error.code === 'invalid_state') return false;
    throw error;
  }
  return changed;
}

async function decideGroup(
  hub: Hub,
  actor: Actor,
  which: Omit<GroupFilter, 'agentId' | 'asOf'>,
  { agent_id: agentId, as_of: asOf = hub.clock.now() }: GroupChoice,
  decide: (draft: Draft) => void,
): Promise<GroupProgress> {
  const endMs = performance.now() + TURN_MS;
  const taskIds = await findGroupTasks(hub.db, { ...which, agentId, asOf });
  if (taskIds.length === 0 && !(await hasTaskInBatch(hub.db, which.batchId, which))) throw notFound('batch');
  let [changed, done] = [0, 0];
  while (done < taskIds.length && performance.now() < endMs) {
    const some = taskIds.slice(done, done + DISPUTES_AT_ONCE);
    changed += (await Promise.all(some.map((id) => decideOne(hub, actor, id, asOf, decide)))).filter(Boolean).length;
    done += some.length;
  }
  return { changed, remaining: taskIds.length - done };
}

/** Adds the statement to each dispute that does not have it yet. */
export function stateGroupCase(hub: Hub, actor: Actor, batchId: string, body: GroupStatement): Promise<GroupProgress> {
  const sides = sidesOf(actor, requireTenant(actor, 'tasks:send', 'tasks:execute'));
  const { message } = body;
  return decideGroup(hub, actor, { batchId, ...sides, without: { message } }, body, (draft) => {
    addStatement(draft, draft.task.requester_id === sides.requesterId ? 'requester' : 'executor', message);
  });
}

export function concedeGroup(hub: Hub, actor: Actor, batchId: string, body: GroupConcession): Promise<GroupProgress> {
  const executorId = requireTenant(actor, 'tasks:execute');
  return decideGroup(hub, actor, { batchId, executorId }, body, (draft) =>
    endDispute(draft, 'concession', 0n, body.note),
  );
}

export function resolveGroup(hub: Hub, actor: Actor, batchId: string, body: GroupRuling): Promise<GroupProgress> {
  requireOperator(actor);
  return decideGroup(hub, actor, { batchId }, body, (draft) =>
    endDispute(draft, 'operator', body.executor_share, body.note),
  );
}
