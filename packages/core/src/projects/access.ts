import type { Scope } from '@a2a-hub/contracts/scopes';
import { type Actor, reaches, readingHirer } from '../platform/actor.ts';
import type { Transaction } from '../platform/database.ts';
import { notFound } from '../platform/errors.ts';
import type { ProjectRow } from '../pricing/index.ts';

/** Whoever may spend in a project, or decide on its spending, may read it. */
export const READERS: [Scope, ...Scope[]] = ['read', 'tasks:send', 'billing'];

export async function visibleProject(db: Transaction, actor: Actor, id: string): Promise<ProjectRow> {
  const project = await db.project.findFirst({ where: { id, tenant_id: readingHirer(actor, ...READERS) } });
  if (!project || !reaches(actor, id)) throw notFound('project');
  return project;
}

/** Waits for the commits that are adding to the project, and holds up later ones. */
export async function lockProject(tx: Transaction, actor: Actor, id: string): Promise<ProjectRow> {
  await visibleProject(tx, actor, id);
  await tx.$executeRaw`SELECT FROM projects WHERE id = ${id} FOR NO KEY UPDATE`;
  return tx.project.findUniqueOrThrow({ where: { id } });
}
