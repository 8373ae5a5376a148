import { fromParts, type Part, textOf } from '@a2a-hub/contracts/content';
import type { MarketTerms } from '@a2a-hub/contracts/tasks';
import { type Actor, keyIdOf, requireHirer } from '../platform/actor.ts';
import { notFound } from '../platform/errors.ts';
import type { Hub } from '../platform/hub.ts';
import { projectIdFor, requireOpenProject } from '../pricing/index.ts';
import { approvedMicros, payerOf, type TaskRow } from '../tasks/index.ts';
import { keyTerms } from '../tenants/index.ts';
import { withCheck } from './judges.ts';
import type { Need } from './offers.ts';
import { loadParent } from './parents.ts';
import { standardsOf } from './standards.ts';

const MATCHED_CHARACTERS = 2000;

/** What matching reads of a request. */
export function wishOf(parts: Part[] | undefined, skill: string | null): Pick<Need, 'skill' | 'text' | 'input'> {
  const text = skill === null && parts ? textOf(parts).slice(0, MATCHED_CHARACTERS).toWellFormed() : '';
  return { skill, text, input: parts && fromParts(parts) };
}

/** The need behind a send or a quote, with the key's default budget filled in. */
export async function needOf(
  hub: Hub,
  actor: Actor,
  terms: MarketTerms & { agent_id?: string; extensions?: string[] },
  parts: Part[] | undefined,
): Promise<Need> {
  const tenantId = requireHirer(actor, 'tasks:send');
  const payer = { tenantId, keyId: keyIdOf(actor), projectId: projectIdFor(actor, terms.project_id) };
  const project = payer.projectId === null ? null : await requireOpenProject(hub, tenantId, payer.projectId);
  if (terms.parent_task_id && actor.projectId !== undefined) throw notFound('parent task');
  const budget = terms.budget ?? (await keyTerms(hub, payer.keyId)).defaultBudget;
  const need: Need = {
    viewer: actor,
    payer,
    budget: { micros: budget.micros, currency: budget.currency ?? project?.currency ?? hub.settings.HUB_CURRENCY },
    endsBy: project?.deadline,
    prefer: terms.prefer,
    takesOffers: terms.agent_id !== undefined || terms.accept_offers === true,
    standards: standardsOf(terms),
    parent: terms.parent_task_id ? await loadParent(hub, payer.tenantId, terms.parent_task_id) : null,
    extensions: terms.agent_id === undefined ? (terms.extensions ?? []) : null,
    ...wishOf(parts, terms.type ?? null),
  };
  return terms.check ? withCheck(hub, need, terms.check, terms.agent_id) : need;
}

/** The need behind a task that hires again, without its request. Throws once its parent or its project has ended. */
export async function needOfTask(hub: Hub, task: TaskRow): Promise<Need> {
  const { matching, requester_id: tenantId } = task;
  const project = task.project_id === null ? null : await requireOpenProject(hub, tenantId, task.project_id);
  return {
    ...wishOf(undefined, matching?.skill ?? null),
    viewer: { kind: 'key', id: task.key_id ?? '', tenantId, scopes: ['read'] },
    payer: payerOf(task),
    budget: { micros: task.budget_micros, currency: task.currency },
    endsBy: project?.deadline,
    approvedMicros: approvedMicros(task),
    prefer: matching?.prefer,
    takesOffers: matching === null || task.accept_offers === true,
    standards: matching?.standards,
    parent: task.parent_task_id ? await loadParent(hub, tenantId, task.parent_task_id) : null,
    extensions: matching && task.extensions,
  };
}
