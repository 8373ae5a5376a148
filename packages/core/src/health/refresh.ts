import type { AgentAuth, ChangedAgent } from '@a2a-hub/contracts/agents';
import { say } from '@a2a-hub/contracts/reasons';
import {
  addressesOf,
  addVersion,
  adopting,
  type AgentRow,
  type CardSource,
  type Connection,
  contactsOf,
  domainOf,
  domainsOf,
  draftVersion,
  newAddress,
  oneAgentView,
  openAuth,
  ownedAgent,
  refuseRetired,
  reviseTerms,
  saveAgent,
  saysTheSame,
  sourceOf,
  type StoredTerms,
  type VersionDraft,
  withoutCredentials,
} from '../agents/index.ts';
import { recordAudit } from '../events/index.ts';
import type { Actor } from '../platform/actor.ts';
import type { Transaction } from '../platform/database.ts';
import { HubError } from '../platform/errors.ts';
import { Prisma } from '../platform/generated/client.ts';
import type { Hub } from '../platform/hub.ts';
import { canonicalJson, storableText } from '../platform/json.ts';
import { refetchCard } from './fetch-card.ts';
import { findTool } from './tool-sources.ts';
import { verifyCard } from './verify-card.ts';

type Reread = CardSource & { etag: string | null };

/** A card that stayed behind when the agent moved gets the credentials of that address, and never the new ones. */
async function authForCard(hub: Hub, agent: AgentRow, cardUrl: string): Promise<AgentAuth> {
  const domain = domainOf(cardUrl);
  const former = agent.endpoint_hosts.includes(domain) ? null : (await contactsOf(hub, agent.id)).former;
  return former && domainsOf(former.version.connection).includes(domain) ? former.auth : openAuth(hub, agent);
}

/** The card as it is now. Its signature is checked again unless the same card was already found to be in order. */
async function reread(hub: Hub, { agent, overrides, current, pending }: StoredTerms, force: boolean): Promise<Reread> {
  const known = sourceOf(agent, pending ?? current);
  const home = agent.card_url ?? addressesOf(current.connection as Connection)[0];
  if (!known || !home) throw new HubError('invalid_state', say('no_card_to_refresh'));
  const { card_etag: etag } = await hub.db.agentHealth.findUniqueOrThrow({ where: { agent_id: agent.id } });
  if (known.tool) {
    const place = {
      kind: known.tool.kind,
      url: home,
      auth: await authForCard(hub, agent, home),
      tenantId: agent.tenant_id,
      forwarded: overrides.forward_headers ?? [],
    };
    return (await findTool(hub, place, known.tool.name, force ? null : etag)) ?? { ...known, etag };
  }
  const fetched = agent.card_url
    ? await refetchCard(hub, agent.card_url, await authForCard(hub, agent, agent.card_url), force ? null : etag)
    : null;
  const latest = { ...known, etag, ...fetched };
  const same = canonicalJson(withoutCredentials(latest.card)) === canonicalJson(known.card);
  if (same && !force && ['verified', 'unsigned'].includes(known.signature.status)) return latest;
  return { ...latest, signature: await verifyCard(hub, latest.card, latest.url ?? home) };
}

/** A card that names a new origin is stored but not used, so that the owner's credentials go nowhere unasked. */
async function storeDraft(
  hub: Hub,
  tx: Transaction,
  actor: Actor,
  { agent, current, pending }: StoredTerms,
  draft: VersionDraft,
): Promise<Partial<AgentRow> | null> {
  if (saysTheSame(draft, pending ?? current)) return null;
  if (saysTheSame(draft, current)) return { pending_version_id: null };
  const version = await addVersion(hub, tx, agent.id, draft, 'refresh');
  const moved = newAddress(current.connection as Connection, draft.content.connection) !== undefined;
  const details = { version: version.number, awaits_confirmation: moved };
  await recordAudit(hub, tx, actor, {
    action: 'agent.refreshed',
    subject_id: agent.id,
    tenant_id: agent.tenant_id,
    details,
  });
  return moved ? { pending_version_id: version.id } : { ...adopting(agent, version), pending_version_id: null };
}

/** Reads the card again. When that fails the listing stays as it is, and its owner can read why. */
export async function refreshCard(hub: Hub, actor: Actor, agentId: string, force = false): Promise<ChangedAgent> {
  const where = { agent_id: agentId };
  try {
    return await reviseTerms(hub, actor, agentId, async (stored) => {
      const source = await reread(hub, stored, force);
      const draft = await draftVersion(
        hub,
        stored.agent.tenant_id,
        source,
        stored.overrides,
        stored.agent.auth !== null,
      );
      return async (tx, locked) => {
        refuseRetired(locked);
        const changes = await storeDraft(hub, tx, actor, stored, draft);
        if (changes || source.url !== locked.card_url) {
          await saveAgent(hub, tx, actor, locked, { ...changes, card_url: source.url, revision: locked.revision + 1 });
        }
        await tx.agentHealth.updateMany({
          where,
          data: { card_etag: source.etag, refreshed_at: hub.clock.now(), refresh_error: null },
        });
        return { ...(await oneAgentView(hub, actor, agentId, tx)), warnings: draft.warnings };
      };
    });
  } catch (error) {
    if (error instanceof HubError && error.code !== 'invalid_state') {
      const data = { refresh_error: storableText(error.message, 2000), refresh_why: error.why ?? Prisma.DbNull };
      await hub.db.agentHealth.updateMany({ where, data });
    }
    throw error;
  }
}

/** The owner's refresh. For a pasted card, which has nowhere to be read from, it verifies the signature. */
export async function refreshNow(hub: Hub, actor: Actor, agentId: string): Promise<ChangedAgent> {
  refuseRetired(await ownedAgent(hub, actor, agentId));
  return refreshCard(hub, actor, agentId, true);
}
