import type { PendingApproval } from '@a2a-hub/contracts/approvals';
import type { Page, PageQuery } from '@a2a-hub/contracts/common';
import type { Task } from '@a2a-hub/contracts/tasks';
import { type Actor, requireHirer } from '../platform/actor.ts';
import type { Hub } from '../platform/hub.ts';
import { listTasks, loadStates } from '../tasks/index.ts';
import { READERS } from './access.ts';

async function namesOf(hub: Hub, ids: string[]): Promise<Map<string, string>> {
  const rows = await hub.db.$queryRaw<{ id: string; name: string }[]>`
    SELECT id, name FROM api_keys WHERE id = ANY (${ids}) UNION ALL SELECT id, name FROM users WHERE id = ANY (${ids})
    UNION ALL SELECT id, name FROM agents WHERE id = ANY (${ids}) UNION ALL SELECT id, name FROM projects WHERE id = ANY (${ids})`;
  return new Map(rows.map(({ id, name }) => [id, name]));
}

/** What waits for approval, newest first: who wants to spend what, on whom, and with what input. */
export async function listApprovals(hub: Hub, actor: Actor, query: PageQuery): Promise<Page<PendingApproval>> {
  requireHirer(actor, ...READERS);
  const page = (await listTasks(hub, { ...actor, scopes: ['read'] }, { ...query, approval: 'pending' })) as Page<Task>;
  const states = await loadStates(
    hub.db,
    page.items.map(({ task_id }) => task_id),
  );
  const senders = new Map(states.map(({ task }) => [task.id, task.actor.split(':') as ['key' | 'user', string]]));
  const names = await namesOf(
    hub,
    page.items.flatMap((task) => [senders.get(task.task_id)![1], task.executor_id, task.project_id ?? '']),
  );
  const named = (id: string): { id: string; name: string } => ({ id, name: names.get(id) ?? id });
  const items = page.items.map(({ task_id, approval, project_id, ...task }): PendingApproval => {
    const [kind, senderId] = senders.get(task_id)!;
    const { amount, currency, rows = null } = approval!;
    return {
      task_id,
      batch_id: task.batch_id ?? null,
      rows,
      amount: { amount, currency },
      sender: { kind, ...named(senderId) },
      agent: named(task.executor_id),
      project: project_id ? named(project_id) : null,
      input: task.input,
      asked_at: task.updated_at,
      deadline: task.deadline,
    };
  });
  return { ...page, items };
}
