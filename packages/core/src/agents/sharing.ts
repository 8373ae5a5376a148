/** Who may hire an agent, and what its owner should know of that. */
import type { CardWarning } from '@a2a-hub/contracts/agents';
import type { Pricing } from '@a2a-hub/contracts/money';
import { isFree } from '@a2a-hub/contracts/prices';
import { say } from '@a2a-hub/contracts/reasons';
import { invalidFields } from '../platform/errors.ts';
import type { Hub } from '../platform/hub.ts';
import type { AgentRow } from './store.ts';

/** The ids without repeats. Anything that is no tenant's id is refused, since saving it would only take access away. */
export async function vetSharing(hub: Hub, given: string[], stored: string[] = []): Promise<string[]> {
  const added = given.filter((id) => !stored.includes(id));
  const tenants =
    added.length > 0 ? await hub.db.tenant.findMany({ where: { id: { in: added } }, select: { id: true } }) : [];
  const known = new Set([...stored, ...tenants.map(({ id }) => id)]);

  const errors = given.flatMap((id, index) =>
    known.has(id) ? [] : [{ path: `shared_with.${index}`, ...say('tenant_unknown', { id }) }],
  );
  if (errors.length > 0) throw invalidFields(errors);
  return [...new Set(given)];
}

export function sharingWarnings({ visibility, shared_with, auth }: AgentRow, pricing: Pricing): CardWarning[] {
  if (visibility === 'private') return [];
  const warnings: CardWarning[] = [];
  if (shared_with.length > 0) {
    const said = say('shared_but_public');
    warnings.push({ code: 'shared_but_public', path: 'shared_with', ...said });
  }
  if (auth !== null && isFree(pricing)) {
    const said = say('credentials_lent');
    warnings.push({ code: 'credentials_lent', path: 'visibility', ...said });
  }
  return warnings;
}
