import { fromParts, type Part, textOf } from '@a2a-hub/contracts/content';
import type { MarketTerms } from '@a2a-hub/contracts/tasks';
import { type Actor, keyIdOf, requireTenant } from '../platform/actor.ts';
import type { Hub } from '../platform/hub.ts';
import { keyTerms } from '../tenants/index.ts';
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
  const payer = { tenantId: requireTenant(actor, 'tasks:send'), keyId: keyIdOf(actor) };
  return {
    viewer: actor,
    payer,
    budget: terms.budget
      ? { micros: terms.budget.micros, currency: terms.budget.currency ?? hub.settings.HUB_CURRENCY }
      : (await keyTerms(hub, payer.keyId)).defaultBudget,
    prefer: terms.prefer,
    standards: standardsOf(terms),
    parent: terms.parent_task_id ? await loadParent(hub, payer.tenantId, terms.parent_task_id) : null,
    extensions: terms.agent_id === undefined ? (terms.extensions ?? []) : null,
    ...wishOf(parts, terms.type ?? null),
  };
}
