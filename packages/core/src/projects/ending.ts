/** Accepts or stops all the tasks of a project. The request does what it can in its turn, and a job does the rest. */
import type { Project } from '@a2a-hub/contracts/projects';
import { say } from '@a2a-hub/contracts/reasons';
import { recordAudit, scheduleJobs } from '../events/index.ts';
import { type Actor, requireHirer, requireTenant, SYSTEM } from '../platform/actor.ts';
import { later } from '../platform/clock.ts';
import type { Transaction } from '../platform/database.ts';
import type { Hub } from '../platform/hub.ts';
import { afterCommit, transact } from '../platform/transaction.ts';
import { isClosed, projectRows } from '../pricing/index.ts';
import { accept, findProjectTasks } from '../tasks/index.ts';
import { revokeProjectKeys } from '../tenants/index.ts';
import { lockProject } from './access.ts';
import { finishBatch } from './batches/steps.ts';
import { stopBatches } from './batches/store.ts';
import { changeEach, stopTasks, TURN_MS } from './each-task.ts';
import { getProject } from './view.ts';

/** The subject of both is the project. The first is due at its deadline. */
export const CLOSE_JOB = 'project.close';
export const ACCEPT_JOB = 'project.accept';

const CLOSED = { code: 'project_closed', ...say('project_ended') };

/** False when the turn ended first. */
async function stopWork(hub: Hub, actor: Actor, projectId: string): Promise<boolean> {
  if (!(await stopTasks(hub, actor, { projectId }, CLOSED))) return false;
  const running = await hub.db.batch.findMany({
    where: { project_id: projectId, ended_at: null },
    select: { id: true },
  });
  for (const { id } of running) await finishBatch(hub, id);
  return true;
}

async function acceptTasks(hub: Hub, actor: Actor, projectId: string): Promise<boolean> {
  const deliveredBy = (await hub.db.project.findUnique({ where: { id: projectId } }))?.accepting_until;
  if (!deliveredBy) return true;
  return changeEach(
    hub,
    actor,
    (count) => findProjectTasks(hub.db, { projectId }, { deliveredBy }, count),
    (draft) => {
      if (draft.settlement.status === 'awaiting_acceptance') accept(draft);
    },
  );
}

/** The job leaves the request its turn, so that each task records who asked. */
function scheduleRest(hub: Hub, tx: Transaction, kind: string, id: string, tenant_id: string): Promise<void> {
  return scheduleJobs(hub, tx, [{ kind, subject_id: id, tenant_id, due_at: later(hub.clock.now(), TURN_MS) }]);
}

async function markClosed(hub: Hub, tx: Transaction, actor: Actor, id: string, at: Date): Promise<void> {
  const { tenant_id } = await tx.project.update({ where: { id }, data: { closed_at: at } });
  await stopBatches(tx, { project_id: id }, CLOSED);
  await revokeProjectKeys(hub, tx, actor, { project_id: id });
  await recordAudit(hub, tx, actor, { action: 'project.closed', subject_id: id, tenant_id });
  afterCommit(tx, () => projectRows.forget(hub, id));
}

/** Closes the project, ends its keys, and cancels its open tasks. Doing it again changes nothing. */
export async function cancelProject(hub: Hub, actor: Actor, projectId: string): Promise<Project> {
  const tenantId = requireTenant(actor, 'tasks:send');
  await transact(hub, { ...actor, idempotency: undefined }, async (tx) => {
    if ((await lockProject(tx, actor, projectId)).closed_at) return;
    await markClosed(hub, tx, actor, projectId, hub.clock.now());
    await scheduleRest(hub, tx, CLOSE_JOB, projectId, tenantId);
  });
  await stopWork(hub, actor, projectId);
  return getProject(hub, actor, projectId);
}

export async function closeProject(hub: Hub, projectId: string): Promise<Date | null> {
  const dueLater = await transact(hub, SYSTEM, async (tx) => {
    const row = await lockProject(tx, SYSTEM, projectId);
    if (!isClosed(row, hub.clock.now())) return { at: row.deadline };
    if (!row.closed_at) await markClosed(hub, tx, SYSTEM, projectId, row.deadline!);
    return null;
  });
  if (dueLater) return dueLater.at;
  return (await stopWork(hub, SYSTEM, projectId)) ? null : hub.clock.now();
}

/** Starts to accept every delivery that awaits acceptance now. A dispute stays open. */
export async function beginAccepting(hub: Hub, actor: Actor, projectId: string): Promise<null> {
  const tenantId = requireHirer(actor, 'tasks:send');
  return transact(hub, actor, async (tx) => {
    await lockProject(tx, actor, projectId);
    await tx.project.update({ where: { id: projectId }, data: { accepting_until: hub.clock.now() } });
    await scheduleRest(hub, tx, ACCEPT_JOB, projectId, tenantId);
    return null;
  });
}

/** Follows `beginAccepting`. It is apart, so that a repeat under an idempotency key accepts no later delivery. */
export async function finishAccepting(hub: Hub, actor: Actor, projectId: string): Promise<Project> {
  await acceptTasks(hub, actor, projectId);
  return getProject(hub, actor, projectId);
}

export async function acceptRest(hub: Hub, projectId: string): Promise<Date | null> {
  return (await acceptTasks(hub, SYSTEM, projectId)) ? null : hub.clock.now();
}
