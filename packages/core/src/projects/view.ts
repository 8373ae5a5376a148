import type { Page } from '@a2a-hub/contracts/common';
import { formatAmount } from '@a2a-hub/contracts/decimal';
import type { Project, ProjectQuery, ProjectSummary } from '@a2a-hub/contracts/projects';
import { TASK_STATUSES } from '@a2a-hub/contracts/tasks';
import { type Actor, readingHirer } from '../platform/actor.ts';
import type { Transaction } from '../platform/database.ts';
import type { Hub } from '../platform/hub.ts';
import { newestFirst } from '../platform/pages.ts';
import { groupByParty } from '../platform/turns.ts';
import { isClosed, type ProjectRow } from '../pricing/index.ts';
import { type ProjectTally, tallyProjects } from '../tasks/index.ts';
import { READERS, visibleProject } from './access.ts';

function totalOf(tallies: ProjectTally[], figure: 'spent' | 'held'): bigint {
  return tallies.reduce((sum, tally) => sum + tally[figure], 0n);
}

function countOf(tallies: ProjectTally[], figure: 'tasks' | 'awaiting_acceptance' = 'tasks'): number {
  return tallies.reduce((sum, tally) => sum + tally[figure], 0);
}

function summaryOf(row: ProjectRow, tallies: ProjectTally[], now: Date): ProjectSummary {
  const [spent, held] = [totalOf(tallies, 'spent'), totalOf(tallies, 'held')];
  const counts = TASK_STATUSES.map((status) => [status, countOf(tallies.filter((tally) => tally.status === status))]);
  const closed = isClosed(row, now);
  return {
    project_id: row.id,
    name: row.name,
    status: closed ? 'closed' : 'open',
    budget: { amount: formatAmount(row.budget_micros), currency: row.currency },
    spent: formatAmount(spent),
    held: formatAmount(held),
    remaining: formatAmount(row.budget_micros - spent - held),
    tasks: Object.fromEntries(counts) as ProjectSummary['tasks'],
    awaiting_acceptance: countOf(tallies, 'awaiting_acceptance'),
    approve_above: row.approve_above_micros === null ? null : formatAmount(row.approve_above_micros),
    deadline: row.deadline?.toISOString() ?? null,
    created_at: row.created_at.toISOString(),
    closed_at: closed ? (row.closed_at ?? row.deadline)!.toISOString() : null,
  };
}

/** Every figure is added up from the tasks themselves, in one snapshot. */
export async function projectView(hub: Hub, db: Transaction, row: ProjectRow): Promise<Project> {
  const tallies = await tallyProjects(db, [row.id]);
  const byAgent = groupByParty(tallies, (tally) => tally.agent_id);
  const agents = await db.agent.findMany({
    where: { id: { in: [...byAgent.keys()] } },
    select: { id: true, name: true },
  });
  const lines = agents.map(({ id, name }) => {
    const own = byAgent.get(id)!;
    return { agent_id: id, name, tasks: countOf(own), spent: totalOf(own, 'spent'), held: totalOf(own, 'held') };
  });
  lines.sort((a, b) => Number(b.spent + b.held - a.spent - a.held) || a.agent_id.localeCompare(b.agent_id));
  return {
    ...summaryOf(row, tallies, hub.clock.now()),
    by_agent: lines.map((line) => ({ ...line, spent: formatAmount(line.spent), held: formatAmount(line.held) })),
  };
}

export async function getProject(hub: Hub, actor: Actor, projectId: string): Promise<Project> {
  return projectView(hub, hub.db, await visibleProject(hub.db, actor, projectId));
}

export async function listProjects(hub: Hub, actor: Actor, query: ProjectQuery): Promise<Page<ProjectSummary>> {
  const now = hub.clock.now();
  const isOpen = { closed_at: null, OR: [{ deadline: null }, { deadline: { gt: now } }] };
  const filters = [
    { tenant_id: readingHirer(actor, ...READERS), id: actor.projectId },
    query.status === undefined ? {} : query.status === 'open' ? isOpen : { NOT: isOpen },
  ];
  const page = await newestFirst(
    query,
    (window) => hub.db.project.findMany({ ...window, where: { AND: [window.where, ...filters] } }),
    (row) => row,
  );
  const ids = page.items.map(({ id }) => id);
  const tallies = groupByParty(await tallyProjects(hub.db, ids), (tally) => tally.project_id);
  return { ...page, items: page.items.map((row) => summaryOf(row, tallies.get(row.id) ?? [], now)) };
}
