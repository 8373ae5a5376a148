/** Listing tools and operations, one or several. */
import { agentNameOf } from '@a2a-hub/a2a/tools/card';
import {
  type AgentChange,
  type AgentRegistration,
  type CardWarning,
  nameKey,
  ToolFields,
} from '@a2a-hub/contracts/agents';
import { LIMITS } from '@a2a-hub/contracts/limits';
import { saidOf, say } from '@a2a-hub/contracts/reasons';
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
import { type Actor, requireTenant } from '../platform/actor.ts';
import { HubError, invalidField } from '../platform/errors.ts';
import type { Hub } from '../platform/hub.ts';
import { FIELDS, findTool, findTools, requirePicked, sourceFrom, type ToolPlace } from './tool-sources.ts';

type Kind = ToolPlace['kind'];

/** The kind that a request names. It refuses fields that belong to another way of listing. */
function kindIn(body: Record<string, unknown>, current?: Kind): Kind {
  const kind = body.mcp_url ? 'mcp' : body.openapi_url ? 'openapi' : (current ?? (body.tool ? 'mcp' : 'openapi'));
  const [own, other] = kind === 'mcp' ? [FIELDS.mcp, FIELDS.openapi] : [FIELDS.openapi, FIELDS.mcp];
  const rivals = ['card', 'card_url', other.url, ...(body.mcp_url ? ['endpoint'] : [])];
  const rival = rivals.find(
    (field) => body[field] !== undefined && (field !== 'endpoint' || body.endpoint !== body.mcp_url),
  );
  if (rival) throw invalidField(rival, say('tool_source_twice', { other: own.url }));
  const stray = [other.one, other.several].find((field) => body[field] !== undefined);
  if (stray) throw invalidField(stray, say('tool_field_misplaced', { other: other.url }));
  return kind;
}

function placeIn(actor: Actor, body: AgentRegistration | ToolBatch): ToolPlace {
  const kind = kindIn(body);
  const tenantId = requireTenant(actor, 'agents:write');
  return {
    kind,
    url: body[FIELDS[kind].url]!,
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
  const source = await findTool(hub, place, body[FIELDS[place.kind].one]);
  // An MCP server's address is its `mcp_url` alone, so that the two never part.
  return prepareNamed(hub, actor, place.kind === 'mcp' ? { ...body, endpoint: undefined } : body, source!);
}

/** For a listing of another kind, these fields mean nothing. */
export function ignoredToolFields(body: AgentRegistration | AgentChange): CardWarning[] {
  return Object.keys(ToolFields.shape)
    .filter((field) => body[field] !== undefined)
    .map((path) => {
      const other = { mcp_url: 'tool', tool: 'mcp_url', openapi_url: 'operation' }[path] ?? 'openapi_url';
      return {
        code: 'field_ignored',
        path,
        ...say('setting_ignored', { cause: say('tool_field_misplaced', { other }) }),
      };
    });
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
  const movesServer = current?.kind === 'mcp' && given.endpoint && !(given.card_url ?? given.openapi_url);
  const body = movesServer ? { mcp_url: given.endpoint, ...given } : given;
  const named = [body.mcp_url ?? body.openapi_url, body.tool ?? body.operation];
  // An agent of another kind becomes a tool only by a change that names both.
  if (!(current ? named.some(Boolean) : named.every(Boolean))) return null;
  const kind = kindIn(body, current?.kind);
  const kept = current?.kind === kind ? current : undefined;
  const url = body[FIELDS[kind].url] ?? agent.card_url!;
  const place = {
    kind,
    url,
    auth: auth(),
    tenantId: agent.tenant_id,
    forwarded: body.forward_headers ?? forwardHeaders,
  };
  const source = await findTool(hub, place, body[FIELDS[kind].one] ?? kept?.name);
  return { body: kind === 'mcp' ? { ...body, endpoint: undefined } : body, source: source! };
}

/** Lists several tools or operations in one commit. One that cannot be listed is named, and keeps no other from it. */
export async function importTools(hub: Hub, actor: Actor, body: ToolBatch): Promise<ListedTools> {
  const place = placeIn(actor, body);
  const found = (await findTools(hub, place, { names: body[FIELDS[place.kind].several], most: LIMITS.toolsPerBatch }))!;
  requirePicked(found, 'several');
  const terms = place.kind === 'mcp' ? { ...body, endpoint: undefined } : body;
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
