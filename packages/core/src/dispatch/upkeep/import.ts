import type { AgentRegistration, RegisteredAgent } from '@a2a-hub/contracts/agents';
import { vetAuth } from '../../agents/draft.ts';
import { registerAgent } from '../../agents/register.ts';
import { type Actor, requireTenant } from '../../platform/actor.ts';
import { vetUrl } from '../../platform/http.ts';
import type { Hub } from '../../platform/hub.ts';
import { findCard } from './fetch-card.ts';
import { verifyCard } from './verify-card.ts';

/** Registers an agent in any of the three ways. Only `card_url` contacts anyone. */
export async function importAgent(
  hub: Hub,
  actor: Actor,
  body: AgentRegistration,
  dryRun = false,
): Promise<RegisteredAgent> {
  if (!body.card_url) return registerAgent(hub, actor, body, { dryRun });
  requireTenant(actor, 'agents:write');
  vetAuth(hub, body.auth);
  const found = await findCard(hub, vetUrl(hub, body.card_url, 'card_url'), body.auth ?? { type: 'none' });
  const signature = await verifyCard(hub, found.card, found.url);
  return registerAgent(hub, actor, body, { dryRun, fetched: { ...found, signature } });
}
