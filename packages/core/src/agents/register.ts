import { AgentRegistration, type CardWarning, type RegisteredAgent } from '@a2a-hub/contracts/agents';
import { say } from '@a2a-hub/contracts/reasons';
import type { ListedTools } from '@a2a-hub/contracts/tools';
import { recordAudit } from '../events/index.ts';
import { type Actor, requireTenant } from '../platform/actor.ts';
import type { Transaction } from '../platform/database.ts';
import { HubError } from '../platform/errors.ts';
import type { Hub } from '../platform/hub.ts';
import { newId } from '../platform/ids.ts';
import { afterCommit, transact } from '../platform/transaction.ts';
import { hasCredentials, vetForwardHeaders } from './auth.ts';
import { draftVersion, overridesIn, vetAuth } from './draft.ts';
import { firstHealth } from './health.ts';
import { type FetchedSource, pastedAuth, pastedSource } from './imported.ts';
import { forgetListing } from './listings.ts';
import { hostOfOtherHub, vetName } from './names.ts';
import { takePastedFields } from './pasted-fields.ts';
import { announceReview, firstReview, reviewWarnings } from './review.ts';
import { issueSigningSecret, sealAuth } from './secrets.ts';
import { sharingWarnings, vetSharing } from './sharing.ts';
import { recordStatus, statusOf } from './status.ts';
import { type AgentRow, nameKeys, nameTaken, refuseTakenName } from './store.ts';
import { domainsOf, versionRow } from './versions.ts';
import { agentView } from './view.ts';

/** A listing that has passed every check, and is not stored yet. */
export interface PreparedListing {
  agent: AgentRow;
  version: ReturnType<typeof versionRow>;
  warnings: CardWarning[];
  signingSecret: string;
  fetched: FetchedSource | undefined;
}

export async function requireFreeName(hub: Hub, agent: AgentRow): Promise<void> {
  vetName(hub, agent);
  const { tenant_id, name, tenant_name_key, public_name_key } = agent;
  const OR = [{ tenant_id, tenant_name_key }, ...(public_name_key ? [{ public_name_key }] : [])];
  if (await hub.db.agent.findFirst({ where: { OR }, select: { id: true } })) throw nameTaken(name);
}

/** Makes a listing of a hub card, a pasted card or the card that `card_url` led to. It contacts nobody. */
export async function prepareListing(
  hub: Hub,
  actor: Actor,
  body: AgentRegistration,
  fetched?: FetchedSource,
): Promise<PreparedListing> {
  const tenantId = requireTenant(actor, 'agents:write');
  const source = fetched ?? (body.card ? pastedSource(body.card) : null);
  const auth = body.auth ?? pastedAuth(source) ?? { type: 'none' };
  vetAuth(hub, auth);
  const overrides = overridesIn(body);
  const draft = await draftVersion(hub, tenantId, source, overrides, hasCredentials(auth));
  vetForwardHeaders(draft.content.forwardHeaders, auth);
  Object.assign(overrides, await takePastedFields(tenantId, source, draft, overrides));

  const id = newId('agt');
  const now = hub.clock.now();
  const signing = issueSigningSecret(hub, id);
  const version = versionRow(draft, {
    id: newId('ver'),
    agent_id: id,
    number: 1,
    cause: 'registration',
    created_at: now,
  });
  // A free agent with credentials would lend its owner's account to everyone.
  const lendsCredentials = !draft.terms.pricing && hasCredentials(auth);
  const host = body.agent_name ? undefined : hostOfOtherHub(source);
  const naming = {
    name: host ?? draft.terms.agent_name!,
    visibility: body.visibility ?? (lendsCredentials ? 'private' : (draft.terms.visibility ?? 'public')),
    owner_state: 'listed',
  };
  const review = firstReview(hub, naming, version);
  const agent: AgentRow = {
    id,
    tenant_id: tenantId,
    ...naming,
    ...review,
    ...nameKeys({ ...naming, ...review }),
    shared_with: await vetSharing(hub, body.shared_with ?? draft.terms.shared_with ?? []),
    version_id: version.id,
    pending_version_id: null,
    overrides: JSON.stringify(overrides),
    auth: sealAuth(hub, id, auth),
    signing_secret: signing.sealed,
    former_contact: null,
    habits: null,
    status: 'active',
    status_reason: null,
    status_why: null,
    suspension: null,
    tenant_suspended: false,
    reachable: true,
    card_url: source?.url ?? null,
    endpoint_hosts: domainsOf(draft.content.connection),
    verified_domain: null,
    verified_at: null,
    revision: 0,
    created_at: now,
    updated_at: now,
  };
  const { status, reason } = statusOf(agent);
  Object.assign(agent, { status, status_reason: reason?.message ?? null, status_why: reason?.why ?? null });
  const warnings = [...draft.warnings, ...sharingWarnings(agent, draft.content.pricing), ...reviewWarnings(agent)];
  if (host) warnings.push({ code: 'name_adjusted', path: 'card.name', ...say('hub_named_by_host', { name: host }) });
  if (lendsCredentials && !body.visibility) {
    const said = say('private_by_default');
    warnings.push({ code: 'listed_private', path: 'visibility', ...said });
  }
  return { agent, version, warnings, signingSecret: signing.secret, fetched };
}

export async function previewListing(
  hub: Hub,
  actor: Actor,
  { agent, version, warnings }: PreparedListing,
): Promise<RegisteredAgent> {
  await requireFreeName(hub, agent);
  return { ...agentView(hub, actor, { ...agent, version, health: null }), warnings };
}

async function insertListing(
  hub: Hub,
  tx: Transaction,
  actor: Actor,
  { agent, version, warnings, signingSecret, fetched }: PreparedListing,
): Promise<RegisteredAgent> {
  vetName(hub, agent);
  const { id, tenant_id: tenantId } = agent;
  // The lock makes a suspension of the tenant wait for this listing, or this listing for the suspension.
  const open = await tx.$queryRaw<
    unknown[]
  >`SELECT id FROM tenants WHERE id = ${tenantId} AND suspended_at IS NULL FOR SHARE`;
  if (open.length === 0) throw new HubError('tenant_suspended', "This tenant is suspended. Ask the hub's operator.");
  await tx.agentVersion.createMany({ data: version });
  await tx.agent
    .createMany({ data: { ...agent, status_why: agent.status_why ?? undefined } })
    .catch((error: unknown) => refuseTakenName(error, agent.name));
  const health = await tx.agentHealth.create({ data: firstHealth(hub, id, fetched) });
  await recordStatus(hub, tx, actor, agent, null);
  if (agent.review === 'pending') await announceReview(hub, tx, actor, agent);
  await recordAudit(hub, tx, actor, {
    action: 'agent.registered',
    subject_id: id,
    tenant_id: tenantId,
    details: { name: agent.name },
  });
  afterCommit(tx, () => forgetListing(hub, id));
  return { ...agentView(hub, actor, { ...agent, version, health }), warnings, signing_secret: signingSecret };
}

export function saveListing(hub: Hub, actor: Actor, listing: PreparedListing): Promise<RegisteredAgent> {
  return transact(hub, actor, (tx) => insertListing(hub, tx, actor, listing));
}

/** Stores the listings in one commit. `refused` is passed through, so that a repeated request gets the whole answer. */
export function saveListings(
  hub: Hub,
  actor: Actor,
  listings: PreparedListing[],
  refused: ListedTools['refused'],
): Promise<ListedTools> {
  return transact(hub, actor, async (tx) => {
    const agents: RegisteredAgent[] = [];
    for (const listing of listings) agents.push(await insertListing(hub, tx, actor, listing));
    return { agents, refused };
  });
}
