import { type Agent, AgentChange, type ChangedAgent, type SigningSecret } from '@a2a-hub/contracts/agents';
import { say } from '@a2a-hub/contracts/reasons';
import { isCalledAtUrl } from '@a2a-hub/contracts/tool-kinds';
import { recordAudit } from '../events/index.ts';
import type { Actor } from '../platform/actor.ts';
import { HubError, invalidField } from '../platform/errors.ts';
import type { Hub } from '../platform/hub.ts';
import { transact } from '../platform/transaction.ts';
import { lockoutWarnings } from './access.ts';
import { changedAuth, droppedSettings, vetForwardHeaders } from './auth.ts';
import { onOriginOf } from './card-address.ts';
import { draftVersion, type Overrides, overridesIn, vetAuth } from './draft.ts';
import { cardReadNow } from './health.ts';
import { type CardSource, type FetchedSource, pastedAuth, pastedSource } from './imported.ts';
import { takePastedFields } from './pasted-fields.ts';
import { reviewWarnings } from './review.ts';
import { adopting, reviseTerms, saysTheSame, sourceOf, type StoredTerms } from './revise.ts';
import { issueSigningSecret, openAuth, sealAsFormer, sealAuth } from './secrets.ts';
import { sharingWarnings, vetSharing } from './sharing.ts';
import { addVersion, lockAgent, ownedAgent, refuseRetired, retire, saveAgent } from './store.ts';
import { addressesOf, type Connection, contentOf, newAddress } from './versions.ts';
import { oneAgentView } from './view.ts';

/** Fields that a change can set without a new version. */
const LISTING_FIELDS = new Set(['status', 'visibility', 'shared_with', 'auth']);

/** Whether the change accepts a waiting card: by naming its new address, or by setting an address of its own. */
function acceptsPending({ current, pending }: StoredTerms, body: AgentChange, isReread: boolean): boolean {
  const address = pending && newAddress(current.connection as Connection, pending.connection as Connection);
  if (body.confirm_endpoint !== undefined && body.confirm_endpoint !== address) {
    const message = address ? say('pending_address_changed', { url: address }) : say('no_pending_address');
    throw invalidField('confirm_endpoint', message, 'conflict');
  }
  if (!pending) return false;
  const accepts = body.confirm_endpoint !== undefined || body.endpoint !== undefined || isReread;
  if (!accepts && body.status === 'active') {
    throw new HubError('invalid_state', say('confirm_address_first', { url: address! }));
  }
  return accepts;
}

function addressesIn({ connection }: StoredTerms['current']): string {
  return addressesOf(connection as Connection).join(' ');
}

function replacedCard({ agent }: StoredTerms, body: AgentChange): CardSource | null {
  if (!body.card) return null;
  if (agent.card_url) throw invalidField('card', say('card_is_fetched'));
  return pastedSource(body.card);
}

/** An address that the owner set on the card's own server moves with the card. */
function movedWithCard({ agent, overrides: { endpoint } }: StoredTerms, fetched: FetchedSource | undefined): Overrides {
  if (fetched && isCalledAtUrl(fetched.tool?.kind) && endpoint) return { endpoint: fetched.url };
  if (!fetched || !endpoint || !agent.card_url) return {};
  const together = new URL(endpoint).origin === new URL(agent.card_url).origin;
  return together ? { endpoint: onOriginOf(fetched.url, endpoint) } : {};
}

/** The listing as if it had no card and no terms yet. */
function blanked(stored: StoredTerms): StoredTerms {
  return { ...stored, agent: { ...stored.agent, card_url: null }, overrides: {} };
}

/**
 * Changes a listing. New terms make a new version; tasks that are under way keep the one they were matched on.
 * A change that `isWhole` replaces the card and every term, where another is laid over them.
 */
export async function changeAgent(
  hub: Hub,
  actor: Actor,
  agentId: string,
  body: AgentChange,
  fetched?: FetchedSource,
  { isWhole = false } = {},
): Promise<ChangedAgent> {
  await ownedAgent(hub, actor, agentId);
  const fields = Object.keys(AgentChange.shape).filter((field) => body[field] !== undefined);
  return reviseTerms(hub, actor, agentId, async (found) => {
    const stored = isWhole ? blanked(found) : found;
    const { agent, current, pending } = stored;
    refuseRetired(agent);
    const accepted = acceptsPending(stored, body, isWhole || fetched !== undefined) ? pending : null;
    const pasted = replacedCard(stored, body);
    const storedAuth = openAuth(hub, agent);
    const auth = body.auth ? changedAuth(body.auth, storedAuth) : pastedAuth(pasted);
    vetAuth(hub, auth);
    const sealed = auth ? sealAuth(hub, agentId, auth) : agent.auth;
    const overrides = { ...stored.overrides, ...movedWithCard(stored, fetched), ...overridesIn(body) };
    const base = accepted ?? current;
    const draft =
      !isWhole && fields.every((field) => LISTING_FIELDS.has(field))
        ? null
        : await draftVersion(
            hub,
            agent.tenant_id,
            fetched ?? pasted ?? (isWhole ? null : sourceOf(agent, base)),
            overrides,
            sealed !== null,
          );
    if (draft || auth) vetForwardHeaders(draft?.content.forwardHeaders ?? current.forward_headers, auth ?? storedAuth);
    if (draft) Object.assign(overrides, await takePastedFields(agent.tenant_id, pasted, draft, overridesIn(body)));
    const sharedWith = body.shared_with && (await vetSharing(hub, body.shared_with, agent.shared_with));

    return async (tx, locked) => {
      refuseRetired(locked);
      const version = !draft || saysTheSame(draft, base) ? base : await addVersion(hub, tx, agentId, draft, 'change');
      const moved = addressesIn(version) !== addressesIn(current);
      const saved = await saveAgent(hub, tx, actor, locked, {
        ...adopting(locked, version),
        name: body.agent_name,
        visibility: body.visibility,
        shared_with: sharedWith,
        card_url: fetched?.url ?? (isWhole ? null : undefined),
        owner_state: body.status && (body.status === 'paused' ? 'paused' : 'listed'),
        pending_version_id: accepted ? null : undefined,
        overrides: JSON.stringify(overrides),
        auth: sealed,
        former_contact: moved ? sealAsFormer(hub, locked) : undefined,
        revision: locked.revision + 1,
      });
      if (!saved.reachable || body.test_task) {
        await tx.agentHealth.updateMany({
          where: { agent_id: agentId },
          data: { check_due_at: hub.clock.now(), tested_at: null },
        });
      }
      if (fetched) await tx.agentHealth.updateMany({ where: { agent_id: agentId }, data: cardReadNow(hub, fetched) });
      await recordAudit(hub, tx, actor, {
        action: 'agent.changed',
        subject_id: agentId,
        tenant_id: agent.tenant_id,
        details: { fields, version: version.number },
      });
      const warnings = [
        ...(draft?.warnings ?? []),
        ...(auth ? droppedSettings(storedAuth, auth) : []),
        ...sharingWarnings(saved, contentOf(version).pricing),
        ...reviewWarnings(saved),
        ...(await lockoutWarnings(tx, locked, saved)),
      ];
      return { ...(await oneAgentView(hub, actor, agentId, tx)), warnings };
    };
  });
}

/** Retires an agent for good, and frees its name. Retiring it again changes nothing. */
export async function retireAgent(hub: Hub, actor: Actor, agentId: string): Promise<Agent> {
  const { tenant_id } = await ownedAgent(hub, actor, agentId);
  return transact(hub, actor, async (tx) => {
    const agent = await lockAgent(tx, agentId);
    if (agent.status !== 'retired') {
      await retire(hub, tx, actor, agent);
      await recordAudit(hub, tx, actor, { action: 'agent.retired', subject_id: agentId, tenant_id });
    }
    return oneAgentView(hub, actor, agentId, tx);
  });
}

export async function replaceSigningSecret(hub: Hub, actor: Actor, agentId: string): Promise<SigningSecret> {
  const { tenant_id } = await ownedAgent(hub, actor, agentId);
  const { secret, sealed } = issueSigningSecret(hub, agentId);
  return transact(hub, actor, async (tx) => {
    const agent = await lockAgent(tx, agentId);
    refuseRetired(agent);
    await saveAgent(hub, tx, actor, agent, { signing_secret: sealed });
    await recordAudit(hub, tx, actor, { action: 'agent.signing_secret_replaced', subject_id: agentId, tenant_id });
    return { agent_id: agentId, signing_secret: secret };
  });
}
