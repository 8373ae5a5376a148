/** What a project asks of each hold. The commands of projects are in their own domain. */
import { formatAmount } from '@a2a-hub/contracts/decimal';
import { type Said, say } from '@a2a-hub/contracts/reasons';
import { type Actor, reaches } from '../platform/actor.ts';
import { sharedCache } from '../platform/cache.ts';
import { HubError, notFound } from '../platform/errors.ts';
import type { Project as ProjectRow } from '../platform/generated/client.ts';
import type { Hub } from '../platform/hub.ts';
import { refusalError, type SpendCap, type SpendRefusal } from './caps.ts';

export type { ProjectRow };

/** A commit checks the budget and the closing again, so an old copy lets nothing through. */
export const projectRows = sharedCache<ProjectRow>('project', (hub, id) =>
  hub.db.project.findUnique({ where: { id } }),
);

export function projectCounter(projectId: string): string {
  return `project:${projectId}`;
}

export function isClosed({ closed_at, deadline }: ProjectRow, now: Date): boolean {
  return closed_at !== null || (deadline !== null && deadline <= now);
}

export function projectClosed(): HubError {
  return new HubError('invalid_state', say('project_closed'));
}

export async function requireOpenProject(hub: Hub, tenantId: string, projectId: string): Promise<ProjectRow> {
  const project = await projectRows.get(hub, projectId);
  if (project?.tenant_id !== tenantId) throw notFound('project');
  if (isClosed(project, hub.clock.now())) throw projectClosed();
  return project;
}

/** The project in which the actor hires: the one that it names, or else its own. */
export function projectIdFor(actor: Actor, named: string | undefined): string | null {
  if (named !== undefined && !reaches(actor, named)) throw notFound('project');
  return named ?? actor.projectId ?? null;
}

export function projectCap({ id, budget_micros, currency: limited }: ProjectRow, currency: string): SpendCap {
  const refusal = (detail: Said): SpendRefusal => ({
    code: 'spend_limit_reached',
    detail,
    members: { limit: 'project', project_id: id },
  });
  if (currency !== limited) throw refusalError(refusal(say('project_currency_differs', { limited, currency })));
  return {
    key: projectCounter(id),
    capMicros: budget_micros,
    refusal: () => refusal(say('project_budget_reached', { budget: formatAmount(budget_micros), currency })),
  };
}
