import type { AgentAuth } from '@a2a-hub/contracts/agents';
import { sharedCache } from '../platform/cache.ts';
import { notFound } from '../platform/errors.ts';
import type { Hub } from '../platform/hub.ts';
import { newSigningSecret } from '../platform/webhook-signature.ts';

export interface AgentSecrets {
  auth: AgentAuth;
  signingSecret: string;
}

export function sealAuth(hub: Hub, agentId: string, auth: AgentAuth): string | null {
  return auth.type === 'none' ? null : hub.vault.seal(JSON.stringify(auth), `agent.auth:${agentId}`);
}

export function openAuth(hub: Hub, agent: { id: string; auth: string | null }): AgentAuth {
  if (agent.auth === null) return { type: 'none' };
  return JSON.parse(hub.vault.open(agent.auth, `agent.auth:${agent.id}`)) as AgentAuth;
}

/** A secret in the form that Standard Webhooks libraries take, and the same sealed for storing. */
export function issueSigningSecret(hub: Hub, agentId: string): { secret: string; sealed: string } {
  const secret = newSigningSecret();
  return { secret, sealed: hub.vault.seal(secret, `agent.signing_secret:${agentId}`) };
}

const secrets = sharedCache<AgentSecrets>('agent-secrets', async (hub, id) => {
  const row = await hub.db.agent.findUnique({ where: { id }, select: { id: true, auth: true, signing_secret: true } });
  if (!row) return null;
  return { auth: openAuth(hub, row), signingSecret: hub.vault.open(row.signing_secret, `agent.signing_secret:${id}`) };
});

export async function agentSecrets(hub: Hub, agentId: string): Promise<AgentSecrets> {
  const found = await secrets.get(hub, agentId);
  if (!found) throw notFound('agent');
  return found;
}

/** Call it after the commit that changed them. */
export function forgetSecrets(hub: Hub, agentId: string): Promise<void> {
  return secrets.forget(hub, agentId);
}
