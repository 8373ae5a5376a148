import {
  type AgentAuth,
  type AgentChange,
  type AgentRegistration,
  type ChangedAgent,
  listsTool,
  type RegisteredAgent,
} from '@a2a-hub/contracts/agents';
import type { AppliedAgent } from '@a2a-hub/contracts/applying';
import { say } from '@a2a-hub/contracts/reasons';
import {
  applyListing,
  changeAgent,
  changedAuth,
  type FetchedSource,
  findOwnListing,
  openAuth,
  ownedAgent,
  type PreparedListing,
  prepareListing,
  previewListing,
  refuseRetired,
  saveListing,
  vetAuth,
} from '../agents/index.ts';
import { type Actor, requireTenant } from '../platform/actor.ts';
import { invalidField } from '../platform/errors.ts';
import { vetUrl } from '../platform/http.ts';
import type { Hub } from '../platform/hub.ts';
import { findCard } from './fetch-card.ts';
import { changedTool, ignoredToolFields, prepareTool } from './import-tools.ts';
import { tryUnlisted } from './trial.ts';
import { verifyCard } from './verify-card.ts';

async function fetchSource(hub: Hub, cardUrl: string, auth: AgentAuth): Promise<FetchedSource> {
  vetAuth(hub, auth);
  const found = await findCard(hub, vetUrl(hub, cardUrl, 'card_url'), auth);
  return { ...found, signature: await verifyCard(hub, found.card, found.url) };
}

async function prepareCard(hub: Hub, actor: Actor, body: AgentRegistration): Promise<PreparedListing> {
  const fetched = body.card_url ? await fetchSource(hub, body.card_url, body.auth ?? { type: 'none' }) : undefined;
  const listing = await prepareListing(hub, actor, body, fetched);
  listing.warnings.push(...ignoredToolFields(body));
  return listing;
}

/** Registers an agent in any of the ways. Only a URL to import from, and a trial, contact anyone. */
export async function importAgent(
  hub: Hub,
  actor: Actor,
  body: AgentRegistration,
  { dryRun, trial, signal }: { dryRun?: boolean; trial?: boolean; signal?: AbortSignal } = {},
): Promise<RegisteredAgent> {
  requireTenant(actor, 'agents:write');
  const listing = await (listsTool(body) ? prepareTool : prepareCard)(hub, actor, body);
  if (!dryRun && !trial) return saveListing(hub, actor, listing);
  const preview = await previewListing(hub, actor, listing);
  return trial ? { ...preview, trial: await tryUnlisted(hub, listing, signal) } : preview;
}

/** Registers an agent, or makes the tenant's listing of that name match the card. Repeating it changes nothing. */
export async function applyAgent(
  hub: Hub,
  actor: Actor,
  given: AgentRegistration,
  dryRun: boolean,
): Promise<AppliedAgent> {
  const tenantId = requireTenant(actor, 'agents:write');
  // Reading the card may take the credentials that the file leaves out.
  const named =
    given.agent_name && !given.auth && !given.card && (await findOwnListing(hub, tenantId, given.agent_name));
  const body = named ? { ...given, auth: openAuth(hub, named) } : given;
  const listing = await (listsTool(body) ? prepareTool : prepareCard)(hub, actor, body);
  return applyListing(hub, actor, body, listing, dryRun);
}

/** Changes a listing. Only a change of what it is imported from contacts anyone. */
export async function updateAgent(hub: Hub, actor: Actor, agentId: string, body: AgentChange): Promise<ChangedAgent> {
  const agent = await ownedAgent(hub, actor, agentId);
  refuseRetired(agent);
  const auth = (): AgentAuth => (body.auth ? changedAuth(body.auth, openAuth(hub, agent)) : openAuth(hub, agent));
  const tool = await changedTool(hub, agent, body, auth);
  if (tool) return changeAgent(hub, actor, agentId, tool.body, tool.source);
  if (body.card && body.card_url) throw invalidField('card', say('card_given_twice'));
  const fetched = body.card_url ? await fetchSource(hub, body.card_url, auth()) : undefined;
  const changed = await changeAgent(hub, actor, agentId, body, fetched);
  return { ...changed, warnings: [...changed.warnings, ...ignoredToolFields(body)] };
}
