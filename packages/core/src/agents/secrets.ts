import type { AgentAuth } from '@a2a-hub/contracts/agents';
import { sharedCache } from '../platform/cache.ts';
import { rowById } from '../platform/database.ts';
import { notFound } from '../platform/errors.ts';
import type { Agent as AgentRow } from '../platform/generated/client.ts';
import type { Hub } from '../platform/hub.ts';
import { newSigningSecret } from '../platform/webhook-signature.ts';
import { hasCredentials } from './auth.ts';
import { type AgentVersion, getVersion } from './listings.ts';

/** How a call signs in. `taskHeaders` is there when the call is for a task, and says whose it is. */
export type CallAuth = AgentAuth & {
  taskHeaders?: () => Promise<Record<string, string>>;
  /** The agent's tenant, against whose share its replies count. */
  ownerId?: string;
};

export interface AgentSecrets {
  auth: CallAuth;
  signingSecret: string;
}

export function sealAuth(hub: Hub, agentId: string, auth: AgentAuth): string | null {
  return hasCredentials(auth) ? hub.vault.seal(JSON.stringify(auth), `agent.auth:${agentId}`) : null;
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

/** Where an agent is called, and with which secrets. They are read together, so a key goes only to its own address. */
export interface Contact extends AgentSecrets {
  /** The version whose `connection` is called. The terms of a task may be those of an earlier one. */
  version: AgentVersion;
}

export interface Contacts {
  current: Contact;
  /** As it was before the owner last changed the address. Work that began there may still be there. */
  former: Contact | null;
}

/** The listing's present address and credentials, sealed for `former_contact`. */
export function sealAsFormer(hub: Hub, agent: AgentRow): string {
  const former = { versionId: agent.version_id, auth: openAuth(hub, agent) };
  return hub.vault.seal(JSON.stringify(former), `agent.former_contact:${agent.id}`);
}

const selectContact = rowById<AgentRow>('agents')('id', 'version_id', 'auth', 'signing_secret', 'former_contact');

const contacts = sharedCache<Contacts>('agent-secrets', async (hub, id) => {
  const row = await selectContact(hub, id);
  if (!row) return null;
  const signingSecret = hub.vault.open(row.signing_secret, `agent.signing_secret:${id}`);
  const current = { version: await getVersion(hub, row.version_id), auth: openAuth(hub, row), signingSecret };
  if (row.former_contact === null) return { current, former: null };
  const opened = hub.vault.open(row.former_contact, `agent.former_contact:${id}`);
  const { versionId, auth } = JSON.parse(opened) as { versionId: string; auth: AgentAuth };
  return { current, former: { version: await getVersion(hub, versionId), auth, signingSecret } };
});

export async function contactsOf(hub: Hub, agentId: string): Promise<Contacts> {
  const found = await contacts.get(hub, agentId);
  if (!found) throw notFound('agent');
  return found;
}

/** The contact that was chosen for a call, or else the agent's current one. */
export async function contactOf(hub: Hub, call: { agentId: string; contact?: Contact }): Promise<Contact> {
  return call.contact ?? (await contactsOf(hub, call.agentId)).current;
}

/** Call it after the commit that changed the listing. */
export function forgetSecrets(hub: Hub, agentId: string): Promise<void> {
  return contacts.forget(hub, agentId);
}

export async function agentSecrets(hub: Hub, agentId: string): Promise<AgentSecrets> {
  const { auth, signingSecret } = await contactOf(hub, { agentId });
  return { auth, signingSecret };
}
