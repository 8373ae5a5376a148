/** Listing tools and operations, one or several. */
import { agentNameOf } from '@a2a-hub/a2a/tools/card';
import { type AgentChange, type AgentRegistration, type CardWarning, nameKey } from '@a2a-hub/contracts/agents';
import { LIMITS } from '@a2a-hub/contracts/limits';
import { saidOf, say } from '@a2a-hub/contracts/reasons';
import { isCalledAtUrl, TOOL_KINDS, type ToolKind, toolKindIn } from '@a2a-hub/contracts/tool-kinds';
import type { ListedTools, ToolBatch } from '@a2a-hub/contracts/tools';
import {
  type AgentRow,
  type FetchedSource,
  getVersion,
  nameTaken,
  type PreparedListing,
  prepareListing,
  requireFreeName,
  saveListings,
  toolOf,
} from '../agents/index.ts';
import type { ToolPlace } from '../connectors/index.ts';
import { type Actor, requireTenant } from '../platform/actor.ts';
import { HubError, invalidField } from '../platform/errors.ts';
import type { Hub } from '../platform/hub.ts';
import { findTool, findTools, requirePicked, sourceFrom } from './tool-sources.ts';

/** The kind whose address a request gives, or else the current one. It refuses fields of another way of listing. */
function kindIn(body: Record<string, unknown>, current?: ToolKind): ToolKind {
  const kind = (toolKindIn(body, 'url') ?? current)!;
  const own = TOOL_KINDS[kind];
  const others = Object.values(TOOL_KINDS).filter((other) => other !== own);
  const rivals = ['card', 'card_url', ...others.map(({ url }) => url)];
  if (own.isCalledAtUrl && body[own.url] && body.endpoint !== body[own.url]) rivals.push('endpoint');
  const rival = rivals.find((field) => body[field] !== undefined);
  if (rival) throw invalidField(rival, say('tool_source_twice', { other: own.url }));
  for (const { url, one, several } of others) {
    const stray = [one, several].find((field) => body[field] !== undefined);
    if (stray) throw invalidField(stray, say('tool_field_misplaced', { other: url }));
  }
  return kind;
}

/** A tool that is called where it is read has that address alone, so that the two never part. */
function termsFor<Body extends object>(kind: ToolKind, body: Body): Body {
  return isCalledAtUrl(kind) ? { ...body, endpoint: undefined } : body;
}

function placeIn(actor: Actor, body: AgentRegistration | ToolBatch): ToolPlace {
  const kind = kindIn(body);
  const tenantId = requireTenant(actor, 'agents:write');
  return {
    kind,
    url: body[TOOL_KINDS[kind].url]!,
    auth: body.auth ?? { type: 'none' },
    tenantId,
    forwarded: body.forward_headers ?? [],
  };
}

/** Many servers have a tool called `search`. When another tenant has the name, this one's gets a mark of its own. */
async function prepareNamed(
  hub: Hub,
  actor: Actor,
  body: AgentRegistration,
  source: FetchedSource,
  prefix = '',
): Promise<PreparedListing> {
  const taken = body.agent_name ?? agentNameOf(`${prefix} ${source.tool!.name}`);
  const listing = await prepareListing(hub, actor, prefix ? { ...body, agent_name: taken } : body, source);
  const { tenant_id, public_name_key } = listing.agent;
  if (body.agent_name || !public_name_key) return listing;
  const where = { public_name_key, tenant_id: { not: tenant_id } };
  if (!(await hub.db.agent.findFirst({ where, select: { id: true } }))) return listing;
  const name = agentNameOf(taken, ` (${tenant_id.slice(-6)})`);
  const renamed = await prepareListing(hub, actor, { ...body, agent_name: name }, source);
  renamed.warnings.push({ code: 'name_adjusted', path: 'agent_name', ...say('tool_name_shared', { taken, name }) });
  return renamed;
}

export async function prepareTool(hub: Hub, actor: Actor, body: AgentRegistration): Promise<PreparedListing> {
  const place = placeIn(actor, body);
  const source = await findTool(hub, place, body[TOOL_KINDS[place.kind].one]);
  return prepareNamed(hub, actor, termsFor(place.kind, body), source!);
}

/** For a listing of another kind, these fields mean nothing. */
export function ignoredToolFields(body: AgentRegistration | AgentChange): CardWarning[] {
  return Object.values(TOOL_KINDS).flatMap(({ url, one }) =>
    [url, one]
      .filter((field) => body[field] !== undefined)
      .map((path) => ({
        code: 'field_ignored',
        path,
        ...say('setting_ignored', { cause: say('tool_field_misplaced', { other: path === url ? one : url }) }),
      })),
  );
}

/** What a change makes of a listing's tool, read anew. Null when the change is not about that. */
export async function changedTool(
  hub: Hub,
  agent: AgentRow,
  given: AgentChange,
  auth: () => ToolPlace['auth'],
): Promise<{ body: AgentChange; source: FetchedSource } | null> {
  const { connection, forwardHeaders } = await getVersion(hub, agent.version_id);
  const current = toolOf(connection);
  const movesServer = isCalledAtUrl(current?.kind) && given.endpoint && !(given.card_url ?? toolKindIn(given, 'url'));
  const body = current && movesServer ? { [TOOL_KINDS[current.kind].url]: given.endpoint, ...given } : given;
  const named = [toolKindIn(body, 'url'), toolKindIn(body, 'one')];
  // An agent of another kind becomes a tool only by a change that names both.
  if (!(current ? named.some(Boolean) : named.every(Boolean))) return null;
  const kind = kindIn(body, current?.kind);
  const kept = current?.kind === kind ? current : undefined;
  const url = body[TOOL_KINDS[kind].url] ?? agent.card_url!;
  const place = {
    kind,
    url,
    auth: auth(),
    tenantId: agent.tenant_id,
    forwarded: body.forward_headers ?? forwardHeaders,
  };
  const source = await findTool(hub, place, body[TOOL_KINDS[kind].one] ?? kept?.name);
  return { body: termsFor(kind, body), source: source! };
}

/** Lists several tools or operations in one commit. One that cannot be listed is named, and keeps no other from it. */
export async function importTools(hub: Hub, actor: Actor, body: ToolBatch): Promise<ListedTools> {
  const place = placeIn(actor, body);
  const found = (await findTools(hub, place, {
    names: body[TOOL_KINDS[place.kind].several],
    most: LIMITS.toolsPerBatch,
  }))!;
  requirePicked(found, 'several');
  const terms = termsFor(place.kind, body);
  const listings = new Map<string, PreparedListing>();
  const refused: ListedTools['refused'] = [];
  for (const picked of found.picked) {
    try {
      const listing = await prepareNamed(hub, actor, terms, sourceFrom(found, picked), body.name_prefix);
      const { name } = listing.agent;
      if (listings.has(nameKey(name))) throw nameTaken(name);
      await requireFreeName(hub, listing.agent);
      listings.set(nameKey(name), listing);
    } catch (error) {
      if (!(error instanceof HubError) || error.status > 422) throw error;
      refused.push({ name: picked.name, code: error.code, ...saidOf(error) });
    }
  }
  return saveListings(hub, actor, [...listings.values()], refused);
}
