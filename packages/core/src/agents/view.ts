import type { Agent, AgentStatus, HealthCheck, Visibility } from '@a2a-hub/contracts/agents';
import { LIMITS } from '@a2a-hub/contracts/limits';
import { typicalCost } from '@a2a-hub/contracts/prices';
import type { Reason } from '@a2a-hub/contracts/reasons';
import { NEW_AGENT_REPUTATION, NEW_UNTIL_TASKS } from '@a2a-hub/contracts/reviews';
import { TOOL_KINDS } from '@a2a-hub/contracts/tool-kinds';
import type { Actor } from '../platform/actor.ts';
import { withWorkMemory } from '../platform/answer-memory.ts';
import type { Transaction } from '../platform/database.ts';
import { notFound } from '../platform/errors.ts';
import type { AgentStanding, Prisma } from '../platform/generated/client.ts';
import type { Hub } from '../platform/hub.ts';
import { subscriberCounts } from './access.ts';
import { shownAuth } from './auth.ts';
import { habitsIn } from './habits.ts';
import { audienceOf, canSee, manages } from './listings.ts';
import { reviewView } from './review.ts';
import { openAuth } from './secrets.ts';
import { addressesOf, type Connection, contentOf, newAddress, toolOf, WITHOUT_SOURCE } from './versions.ts';

const SHOWN = { version: WITHOUT_SOURCE, health: true } as const;
export type ShownRow = Prisma.AgentGetPayload<{ include: typeof SHOWN }> & {
  standing?: AgentStanding;
  subscribers?: number;
  pendingEndpoint?: string;
};

/** Where requesters reach the agent: `/rpc`, with the agent fixed. */
export function hubEndpoint(hub: Hub, agentId: string): string {
  return `${hub.settings.HUB_PUBLIC_URL}/a2a/v1/agents/${agentId}/rpc`;
}

export function meanRating(standing: AgentStanding | null | undefined): number | null {
  return standing?.review_count ? Number((standing.rating_sum / standing.review_count).toFixed(2)) : null;
}

function toolFields({ version, card_url }: ShownRow): Partial<Agent> {
  const tool = toolOf(version.connection as Connection);
  if (!tool) return {};
  const { url, one }: Record<'url' | 'one', keyof Agent> = TOOL_KINDS[tool.kind];
  return { [url]: card_url ?? tool.endpoint, [one]: tool.name, repeatable: tool.repeatable };
}

function ownerFields(hub: Hub, row: ShownRow): Partial<Agent> {
  return {
    shared_with: row.shared_with,
    subscribers: row.subscribers ?? 0,
    auth: shownAuth(openAuth(hub, row)),
    status_reason: row.status_reason,
    status_why: (row.status_why as Reason | null) ?? undefined,
    suspended: { agent: row.suspension !== null, tenant: row.tenant_suspended },
    listing_review: reviewView(row),
    card_url: row.card_url,
    ...toolFields(row),
    refreshed_at: row.health?.refreshed_at?.toISOString() ?? null,
    refresh_error: row.health?.refresh_error ?? null,
    refresh_why: (row.health?.refresh_error && (row.health.refresh_why as Reason | null)) || undefined,
    pending_endpoint: row.pendingEndpoint ?? null,
    test_task: (JSON.parse(row.overrides) as Pick<Agent, 'test_task'>).test_task ?? null,
    habits: habitsIn(row.habits, contentOf(row.version)) ?? {},
    last_check: (row.health?.last_check as HealthCheck | null | undefined) ?? null,
  };
}

export function agentView(hub: Hub, viewer: Actor | null, row: ShownRow): Agent {
  const { health, standing } = row;
  const version = contentOf(row.version);
  const managed = manages(viewer, row.tenant_id);
  return {
    agent_id: row.id,
    tenant_id: row.tenant_id,
    name: row.name,
    description: version.description,
    skills: version.skillTags,
    skill_details: version.skills,
    examples: version.examples,
    kind: version.connection.kind,
    endpoint: (managed && addressesOf(version.connection)[0]) || hubEndpoint(hub, row.id),
    agent_card_url: `${hub.settings.HUB_PUBLIC_URL}/agents/${row.id}/.well-known/agent-card.json`,
    pricing: version.pricing,
    typical_cost: typicalCost(version.pricing),
    input_schema: version.inputSchema ?? {},
    output_schema: version.outputSchema ?? {},
    max_concurrency: version.maxConcurrency,
    max_duration_seconds: version.maxDurationSeconds,
    partial_output: version.partialOutput,
    files: version.inlineFiles ? 'inline' : 'url',
    forward_headers: version.forwardHeaders,
    auto_match: version.autoMatch,
    reputation: standing?.reputation ?? NEW_AGENT_REPUTATION,
    is_new: (standing?.tasks_completed ?? 0) + (standing?.tasks_failed ?? 0) < NEW_UNTIL_TASKS,
    review_count: standing?.review_count ?? 0,
    mean_rating: meanRating(standing),
    completed_tasks: standing?.tasks_completed ?? 0,
    guarantee: version.guarantee,
    pass_rate: standing?.check_voices ? Number((standing.pass_shares / standing.check_voices).toFixed(4)) : null,
    checked_tasks: standing?.checked_tasks ?? 0,
    health: {
      uptime: health?.uptime ?? null,
      success_rate: standing?.success_rate ?? null,
      latency_ms: standing?.latency_ms ?? null,
      last_worked_at: health?.last_worked_at?.toISOString() ?? null,
      checked_at: health?.checked_at?.toISOString() ?? null,
    },
    verified_domain: row.verified_domain,
    signature: version.signature,
    status: row.status as AgentStatus,
    visibility: row.visibility as Visibility,
    version: row.version.number,
    created_at: row.created_at.toISOString(),
    updated_at: row.updated_at.toISOString(),
    ...(managed && ownerFields(hub, row)),
  };
}

/** The agents in the order of their ids, without those that the viewer may not see. */
export function agentViews(hub: Hub, viewer: Actor | null, ids: string[]): Promise<Agent[]> {
  return withMemoryForCards(hub, viewer, ids.length, () => readViews(hub, viewer, ids));
}

/** Reads this many cards in the viewer's turn. Their sizes are not known beforehand, so each counts as the largest. */
export function withMemoryForCards<Result>(
  hub: Hub,
  viewer: Actor | null,
  cards: number,
  read: () => Promise<Result>,
): Promise<Result> {
  return withWorkMemory(hub, viewer?.tenantId ?? viewer?.id ?? 'anonymous', cards * LIMITS.cardBytes, read);
}

async function readViews(hub: Hub, viewer: Actor | null, ids: string[], db: Transaction = hub.db): Promise<Agent[]> {
  const stored = await db.agent.findMany({ where: { id: { in: ids } }, include: SHOWN });
  // The ids may come from the search index, which can be behind a change that hid a listing.
  const rows = stored.filter((row) => canSee(hub, viewer, audienceOf(row)));
  const standings = await db.agentStanding.findMany({ where: { agent_id: { in: ids } } });
  const managedIds = rows.filter((row) => manages(viewer, row.tenant_id)).map((row) => row.id);
  const subscriberCount = await subscriberCounts(db, managedIds);
  const views = new Map<string, Agent>();
  for (const row of rows) {
    const id = manages(viewer, row.tenant_id) ? row.pending_version_id : null;
    const pending = id && (await db.agentVersion.findUnique({ where: { id }, select: { connection: true } }));
    const address = pending ? newAddress(row.version.connection as Connection, pending.connection as Connection) : null;
    const standing = standings.find(({ agent_id }) => agent_id === row.id);
    views.set(
      row.id,
      agentView(hub, viewer, {
        ...row,
        standing,
        subscribers: subscriberCount.get(row.id),
        pendingEndpoint: address ?? undefined,
      }),
    );
  }
  return ids.flatMap((id) => views.get(id) ?? []);
}

export async function oneAgentView(hub: Hub, viewer: Actor | null, id: string, db?: Transaction): Promise<Agent> {
  const [agent] = await readViews(hub, viewer, [id], db);
  if (!agent) throw notFound('agent');
  return agent;
}
