import { type Actor, isOperator } from '../platform/actor.ts';
import type { Hub } from '../platform/hub.ts';
import { sha256Hex } from '../platform/json.ts';
import { turnOf } from '../platform/unpaid.ts';

// The index is split into shelves, one for each audience. A search reads only the caller's shelves, so no result,
// count, weight or correction of a typing error can come from an agent that the caller may not see.

export const PUBLIC_SHELF = '';
/** Holds every private agent a second time, so that the operator reads two shelves and not each tenant's. */
const OPERATOR_SHELF = 'operator';

export interface Placement {
  shelves: string[];
  /** The tenants that may read the first shelf. */
  readers: string[];
}

export function placementOf(agent: {
  tenant_id: string;
  status: string;
  visibility: string;
  shared_with: string[];
}): Placement {
  if (agent.status !== 'active') return { shelves: [], readers: [] };
  if (agent.visibility === 'public') return { shelves: [PUBLIC_SHELF], readers: [] };
  const readers = [...new Set([agent.tenant_id, ...agent.shared_with])].sort();
  return { shelves: [sha256Hex(JSON.stringify(readers)).slice(0, 32), OPERATOR_SHELF], readers };
}

/** Equal for callers who see the same agents. */
export function audienceOf(viewer: Actor | null): string {
  return isOperator(viewer) ? OPERATOR_SHELF : (viewer?.tenantId ?? PUBLIC_SHELF);
}

/** Whose turn at the model a viewer takes. Visitors who are not signed in share one. */
export function partyOf(viewer: Actor | null): string {
  return turnOf(audienceOf(viewer));
}

/** No document is on two of the shelves that one viewer reads. */
export async function shelvesFor(hub: Hub, viewer: Actor | null): Promise<string[]> {
  if (isOperator(viewer)) return [PUBLIC_SHELF, OPERATOR_SHELF];
  if (!viewer?.tenantId) return hub.settings.HUB_PUBLIC_CATALOG ? [PUBLIC_SHELF] : [];
  const rows = await hub.db.searchReader.findMany({ where: { tenant_id: viewer.tenantId }, select: { shelf: true } });
  return [PUBLIC_SHELF, ...rows.map((row) => row.shelf)];
}
