/** What a change by the owner and a refresh of the card have in common. */
import type { JsonObject } from '@a2a-hub/a2a/cards/model';
import type { Actor } from '../platform/actor.ts';
import type { Transaction } from '../platform/database.ts';
import type { AgentVersion as VersionRow } from '../platform/generated/client.ts';
import type { Hub } from '../platform/hub.ts';
import { canonicalJson } from '../platform/json.ts';
import { transact } from '../platform/transaction.ts';
import type { Overrides } from './draft.ts';
import { habitsIn } from './habits.ts';
import type { CardSource } from './imported.ts';
import { type AgentRow, lockAgent } from './store.ts';
import {
  type Connection,
  contentOf,
  domainsOf,
  parseStored,
  provableDomain,
  toolOf,
  type VersionDraft,
} from './versions.ts';

export interface StoredTerms {
  agent: AgentRow;
  overrides: Overrides;
  current: VersionRow;
  pending: VersionRow | null;
}

export function sourceOf(agent: AgentRow, version: VersionRow): CardSource | null {
  const card = parseStored<JsonObject>(version.card);
  const { signature, connection } = contentOf(version);
  return card && { card, url: agent.card_url, signature, tool: toolOf(connection) };
}

/** A version that release 0.1.0 stored has no `why`, and is no different for that. */
const withoutWhy = ({ why: _why, ...signature }: VersionDraft['content']['signature']): object => signature;

export function saysTheSame(draft: VersionDraft, version: VersionRow): boolean {
  // The order of a schema's keys is the order of a form's fields, so there it counts.
  const text = ({ content, card }: Omit<VersionDraft, 'warnings'>): string =>
    canonicalJson([{ ...content, signature: withoutWhy(content.signature) }, card]) +
    JSON.stringify([content.inputSchema, content.outputSchema]);
  return text(draft) === text({ content: contentOf(version), card: parseStored(version.card) });
}

/** The changes that make a version the current one. A proof of ownership does not follow an agent to another host. */
export function adopting(agent: AgentRow, version: VersionRow): Partial<AgentRow> {
  const hosts = domainsOf(version.connection as Connection);
  const moved = provableDomain(hosts) !== agent.verified_domain;
  const habits = habitsIn(agent.habits, contentOf(version)) ? agent.habits : null;
  return {
    version_id: version.id,
    endpoint_hosts: hosts,
    habits,
    ...(moved && { verified_domain: null, verified_at: null }),
  };
}

class Overtaken extends Error {}

/**
 * Lets `prepare` work on the stored terms with no transaction open, and commits the step that it returns. When the
 * terms changed meanwhile, it prepares again from the new ones.
 */
export async function reviseTerms<Result>(
  hub: Hub,
  actor: Actor,
  agentId: string,
  prepare: (stored: StoredTerms) => Promise<(tx: Transaction, locked: AgentRow) => Promise<Result>>,
): Promise<Result> {
  for (;;) {
    const { version: current, ...agent } = await hub.db.agent.findUniqueOrThrow({
      where: { id: agentId },
      include: { version: true },
    });
    const id = agent.pending_version_id;
    const pending = id ? await hub.db.agentVersion.findUnique({ where: { id } }) : null;
    const commit = await prepare({ agent, overrides: JSON.parse(agent.overrides) as Overrides, current, pending });
    try {
      return await transact(hub, actor, async (tx) => {
        const locked = await lockAgent(tx, agentId);
        if (locked.revision !== agent.revision) throw new Overtaken();
        return commit(tx, locked);
      });
    } catch (error) {
      if (!(error instanceof Overtaken)) throw error;
    }
  }
}
