/** Makes a listing match a whole card. What the card leaves out goes back to its default. */
import {
  type Agent,
  type AgentAuth,
  type AgentChange,
  type AgentRegistration,
  nameKey,
  type Visibility,
} from '@a2a-hub/contracts/agents';
import type { AppliedAgent, TermChange } from '@a2a-hub/contracts/applying';
import type { Actor } from '../platform/actor.ts';
import type { Hub } from '../platform/hub.ts';
import { canonicalJson } from '../platform/json.ts';
import { hasCredentials, shownAuth } from './auth.ts';
import { changeAgent } from './change.ts';
import type { Overrides } from './draft.ts';
import { vetName } from './names.ts';
import { type PreparedListing, previewListing, saveListing } from './register.ts';
import { saysTheSame } from './revise.ts';
import { openAuth } from './secrets.ts';
import { type AgentRow, nameKeys, nameTaken } from './store.ts';
import { contentOf, parseStored } from './versions.ts';
import { agentView, oneAgentView } from './view.ts';

const TERMS = [
  'name',
  'description',
  'skills',
  'examples',
  'kind',
  'endpoint',
  'card_url',
  'tool',
  'operation',
  'pricing',
  'input_schema',
  'output_schema',
  'max_concurrency',
  'max_duration_seconds',
  'partial_output',
  'files',
  'forward_headers',
  'auto_match',
  'guarantee',
  'test_task',
  'visibility',
  'shared_with',
] as const satisfies (keyof Agent)[];

export function findOwnListing(hub: Hub, tenant_id: string, name: string): Promise<AgentRow | null> {
  return hub.db.agent.findFirst({ where: { tenant_id, tenant_name_key: nameKey(name) } });
}

/** An agent that renamed itself in its own card is still the one that was listed from that address. */
async function findCounterpart(
  hub: Hub,
  body: AgentRegistration,
  { tenant_id, name, card_url }: AgentRow,
): Promise<AgentRow | null> {
  const named = await findOwnListing(hub, tenant_id, name);
  if (named || body.agent_name || !body.card_url) return named;
  const listed = await hub.db.agent.findMany({ where: { tenant_id, card_url, status: { not: 'retired' } } });
  return listed.find(({ overrides }) => !(JSON.parse(overrides) as Overrides).agent_name) ?? null;
}

/** Leaving something out never makes a listing public, nor drops its credentials. */
function intended(
  hub: Hub,
  body: AgentRegistration,
  stored: AgentRow,
  fresh: AgentRow,
): { row: AgentRow; auth: AgentAuth } {
  const given = openAuth(hub, fresh);
  const auth = body.auth || hasCredentials(given) ? given : openAuth(hub, stored);
  const staysPrivate = stored.visibility === 'private' && (body.visibility ?? body.card?.visibility) === undefined;
  const { shared_with, overrides, card_url } = fresh;
  const name = body.agent_name ? fresh.name : stored.name;
  return {
    row: { ...stored, name, visibility: staysPrivate ? 'private' : fresh.visibility, shared_with, overrides, card_url },
    auth,
  };
}

function differences(before: Agent, after: Agent): TermChange[] {
  return TERMS.map((field) => ({ field, from: before[field] ?? null, to: after[field] ?? null })).filter(
    ({ from, to }) => canonicalJson(from) !== canonicalJson(to),
  );
}

async function requireFreePublicName(hub: Hub, row: AgentRow): Promise<void> {
  const { public_name_key } = nameKeys(row);
  if (public_name_key && (await hub.db.agent.count({ where: { public_name_key, id: { not: row.id } } })) > 0)
    throw nameTaken(row.name);
}

/** A listing that matches already is not written to at all. */
export async function applyListing(
  hub: Hub,
  actor: Actor,
  body: AgentRegistration,
  listing: PreparedListing,
  dryRun: boolean,
): Promise<AppliedAgent> {
  const stored = await findCounterpart(hub, body, listing.agent);
  if (!stored)
    return { ...(await (dryRun ? previewListing : saveListing)(hub, actor, listing)), outcome: 'created', changes: [] };

  const { version, warnings, fetched } = listing;
  const { row, auth } = intended(hub, body, stored, listing.agent);
  const before = await oneAgentView(hub, actor, stored.id);
  const changes = differences(before, agentView(hub, actor, { ...row, version, health: null }));
  if (canonicalJson(auth) !== canonicalJson(openAuth(hub, stored)))
    changes.push({ field: 'auth', from: before.auth, to: shownAuth(auth) });
  if (changes.length === 0) {
    const current = await hub.db.agentVersion.findUniqueOrThrow({ where: { id: stored.version_id } });
    const draft = { content: contentOf(version), card: parseStored<Record<string, never>>(version.card), warnings };
    if (saysTheSame(draft, current)) return { ...before, warnings, outcome: 'unchanged', changes };
    changes.push({ field: 'card', from: null, to: null });
  }
  vetName(hub, row, stored);
  await requireFreePublicName(hub, row);
  if (dryRun) return { ...before, warnings, outcome: 'changed', changes };

  const terms = JSON.parse(row.overrides) as Overrides;
  const change: AgentChange = {
    ...terms,
    card: body.card,
    auth,
    visibility: row.visibility as Visibility,
    shared_with: row.shared_with,
  };
  return {
    ...(await changeAgent(hub, actor, stored.id, change, fetched, { isWhole: true })),
    outcome: 'changed',
    changes,
  };
}
