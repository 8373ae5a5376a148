import { say } from '@a2a-hub/contracts/reasons';
import { type Actor, isOperator, reaches, requireScope } from '../../platform/actor.ts';
import { HubError, notFound } from '../../platform/errors.ts';
import type { Hub } from '../../platform/hub.ts';
import { assignmentId } from './callback-token.ts';
import { invalidState } from '../machine/draft.ts';
import type { AttemptRow, TaskState } from '../machine/state.ts';
import { loadAttempts, loadState } from '../store/states.ts';

/** Whether the actor is the attempt's tenant, or holds its callback token. */
export function ran(actor: Actor, attempt: Pick<AttemptRow, 'task_id' | 'assignment' | 'agent_tenant_id'>): boolean {
  if (actor.kind === 'attempt') return actor.id === assignmentId(attempt);
  return actor.tenantId === attempt.agent_tenant_id && actor.projectId === undefined;
}

export function requested(actor: Actor, { task }: Pick<TaskState, 'task'>): boolean {
  return actor.tenantId === task.requester_id && reaches(actor, task.project_id);
}

/** As `reaches`, for what belongs to this task of the actor's tenant, or to none. */
export async function reachesTask(hub: Hub, actor: Actor, taskId: string | null): Promise<boolean> {
  if (actor.projectId === undefined) return true;
  return taskId !== null && reaches(actor, (await loadState(hub, taskId))?.task.project_id);
}

export function requireRequester(actor: Actor, state: TaskState): void {
  if (requested(actor, state)) return requireScope(actor, 'tasks:send');
  if (!isOperator(actor) && !ran(actor, state.attempt)) throw notFound('task');
  throw new HubError('forbidden', say('not_the_requester'));
}

async function wasReplaced(hub: Hub, actor: Actor, { task }: TaskState): Promise<boolean> {
  if (task.last_attempt === 1) return false;
  return (await loadAttempts(hub, task.id)).some((attempt) => ran(actor, attempt));
}

export async function requireExecutor(hub: Hub, actor: Actor, state: TaskState): Promise<void> {
  if (ran(actor, state.attempt)) return requireScope(actor, 'tasks:execute');
  if (await wasReplaced(hub, actor, state)) {
    throw invalidState('The task has passed to another agent, or to another copy of yours. Stop working on it.');
  }
  if (!isOperator(actor) && !requested(actor, state)) throw notFound('task');
  throw new HubError('forbidden', "Only the task's executor may do this. Use the callback token, or its tenant's key.");
}
