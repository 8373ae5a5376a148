import { formatAmount } from '@a2a-hub/contracts/decimal';
import type { NewApiKey } from '@a2a-hub/contracts/keys';
import type { BudgetInput } from '@a2a-hub/contracts/money';
import type { Project, ProjectChange, ProjectInput, ProjectKeyInput } from '@a2a-hub/contracts/projects';
import { say } from '@a2a-hub/contracts/reasons';
import { recordAudit, scheduleJobs } from '../events/index.ts';
import { type Actor, keyIdOf, requireTenant } from '../platform/actor.ts';
import type { Transaction } from '../platform/database.ts';
import { HubError, invalidField } from '../platform/errors.ts';
import type { Hub } from '../platform/hub.ts';
import { newId } from '../platform/ids.ts';
import { afterCommit, transact } from '../platform/transaction.ts';
import { isClosed, projectClosed, projectCounter, type ProjectRow, projectRows } from '../pricing/index.ts';
import { addKey, keyTerms, requireApprover } from '../tenants/index.ts';
import { lockProject } from './access.ts';
import { CLOSE_JOB } from './ending.ts';
import { projectView } from './view.ts';

const KEYS_PER_PROJECT = 100;

function microsIn<Absent extends null | undefined>(
  currency: string,
  path: string,
  given: BudgetInput | Absent,
): bigint | Absent {
  if (!given) return given;
  if ((given.currency ?? currency) === currency) return given.micros;
  throw invalidField(path, say('project_keeps_currency', { currency }));
}

function requireFuture(hub: Hub, deadline: Date | null | undefined): void {
  if (deadline && deadline <= hub.clock.now()) throw invalidField('deadline', say('project_deadline_passed'));
}

/** Records the project as it now stands, sets the timer that closes it, and has every process read it afresh. */
async function announce(hub: Hub, tx: Transaction, actor: Actor, action: string, row: ProjectRow): Promise<Project> {
  const { id, tenant_id } = row;
  const view = await projectView(hub, tx, row);
  const details = {
    budget: view.budget.amount,
    currency: row.currency,
    approve_above: view.approve_above,
    deadline: view.deadline,
  };
  await recordAudit(hub, tx, actor, { action, subject_id: id, tenant_id, details });
  await scheduleJobs(hub, tx, [{ kind: CLOSE_JOB, subject_id: id, tenant_id, due_at: row.deadline }]);
  afterCommit(tx, () => projectRows.forget(hub, id));
  return view;
}

export async function createProject(hub: Hub, actor: Actor, input: ProjectInput): Promise<Project> {
  const tenantId = requireTenant(actor, 'tasks:send');
  const currency = input.budget.currency ?? hub.settings.HUB_CURRENCY;
  requireFuture(hub, input.deadline);
  const data = {
    id: newId('prj'),
    tenant_id: tenantId,
    name: input.name,
    currency,
    budget_micros: input.budget.micros,
    approve_above_micros: microsIn(currency, 'approve_above', input.approve_above),
    deadline: input.deadline,
    created_at: hub.clock.now(),
  };
  return transact(hub, actor, async (tx) =>
    announce(hub, tx, actor, 'project.created', await tx.project.create({ data })),
  );
}

async function lockOpenProject(hub: Hub, tx: Transaction, actor: Actor, projectId: string): Promise<ProjectRow> {
  const row = await lockProject(tx, actor, projectId);
  if (isClosed(row, hub.clock.now())) throw projectClosed();
  return row;
}

/** Null is no limit, and undefined no change. */
function rises(from: bigint | null, to: bigint | null | undefined): boolean {
  return from !== null && to !== undefined && (to === null || to > from);
}

export async function changeProject(
  hub: Hub,
  actor: Actor,
  projectId: string,
  change: ProjectChange,
): Promise<Project> {
  requireTenant(actor, 'tasks:send', 'billing');
  requireFuture(hub, change.deadline);
  const cannotApprove = await requireApprover(hub, actor).then(
    () => null,
    (refusal: Error) => refusal,
  );
  return transact(hub, actor, async (tx) => {
    const { currency, budget_micros, approve_above_micros } = await lockOpenProject(hub, tx, actor, projectId);
    const budget = microsIn(currency, 'budget', change.budget);
    const threshold = microsIn(currency, 'approve_above', change.approve_above);
    if (cannotApprove && (rises(budget_micros, budget) || rises(approve_above_micros, threshold))) throw cannotApprove;
    const used = (await tx.counter.findUnique({ where: { key: projectCounter(projectId) } }))?.value ?? 0n;
    if (used > (budget ?? used)) {
      throw invalidField('budget', say('project_budget_in_use', { used: formatAmount(used), currency }));
    }
    const data = {
      name: change.name,
      budget_micros: budget,
      approve_above_micros: threshold,
      deadline: change.deadline,
    };
    return announce(hub, tx, actor, 'project.changed', await tx.project.update({ where: { id: projectId }, data }));
  });
}

/** A key that only hires and reads within the project, and within the limits of the key that makes it. */
export async function createProjectKey(
  hub: Hub,
  actor: Actor,
  projectId: string,
  input: ProjectKeyInput,
): Promise<NewApiKey> {
  const tenantId = requireTenant(actor, 'tasks:send');
  const { micros } = (await keyTerms(hub, keyIdOf(actor))).defaultBudget;
  return transact(hub, actor, async (tx) => {
    const { name, currency } = await lockOpenProject(hub, tx, actor, projectId);
    if ((await tx.apiKey.count({ where: { project_id: projectId, revoked_at: null } })) >= KEYS_PER_PROJECT) {
      throw new HubError('limit_reached', say('too_many_project_keys', { limit: KEYS_PER_PROJECT }));
    }
    return addKey(
      hub,
      tx,
      actor,
      tenantId,
      { name: input.name ?? name, scopes: ['read', 'tasks:send'], default_budget: { micros, currency } },
      { project_id: projectId, maker_key_id: keyIdOf(actor) },
    );
  });
}
