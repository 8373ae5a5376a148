import { isObject } from '@a2a-hub/a2a/cards/model';
import { AgentName, nameKey } from '@a2a-hub/contracts/agents';
import type { Agent as AgentRow } from '../platform/generated/client.ts';
import type { Hub } from '../platform/hub.ts';
import { PRODUCT_NAME } from '../platform/settings.ts';
import { refuseReservedName } from '../tenants/index.ts';
import type { CardSource } from './imported.ts';

type Named = Pick<AgentRow, 'tenant_id' | 'name' | 'visibility' | 'shared_with'>;

/** 0 when only its owner sees the listing, 1 when it is shared, and 2 when it is public. */
function reachOf({ visibility, shared_with }: Named): number {
  return visibility === 'public' ? 2 : Math.min(shared_with.length, 1);
}

/** Only a name that other tenants see can mislead them. A listing keeps one that it had before it was reserved. */
export function vetName(hub: Hub, next: Named, before?: Named): void {
  const isKept = before && nameKey(before.name) === nameKey(next.name) && reachOf(next) <= reachOf(before);
  if (reachOf(next) > 0 && !isKept) refuseReservedName(hub, 'agent_name', next.name, next.tenant_id);
}

/** Another hub's own card carries the product's name, so such a hub is listed under its host. */
export function hostOfOtherHub(source: CardSource | null): string | undefined {
  if (!source?.url) return undefined;
  const { name, agent_name, skills } = source.card;
  const hires = Array.isArray(skills) && skills.some((skill) => (isObject(skill) ? skill.id : skill) === 'hire');
  return hires && (agent_name ?? name) === PRODUCT_NAME
    ? AgentName.safeParse(new URL(source.url).host).data
    : undefined;
}
