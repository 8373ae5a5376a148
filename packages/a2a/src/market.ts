/** The market extension, which docs/reference/market-extension.md specifies. */
import type { Redo } from '@a2a-hub/contracts/checks';
import type { Metadata } from '@a2a-hub/contracts/content';
import { LIMITS } from '@a2a-hub/contracts/limits';
import type { Money } from '@a2a-hub/contracts/money';
import { MakeOffer, MARKET_EXTENSION } from '@a2a-hub/contracts/offers';
import type { Usage } from '@a2a-hub/contracts/tasks';
import { z } from 'zod';
import type { CardProfile } from './cards/model.ts';
import { isObject, protoCount } from './proto-json.ts';

export { MARKET_EXTENSION };

/** An extension that the agent requires and the requester did not ask for. The hub itself speaks the market's. */
export function missingExtension({ extensions }: Pick<CardProfile, 'extensions'>, asked: string[]): string | undefined {
  return extensions.find(({ uri, required }) => required && uri !== MARKET_EXTENSION && !asked.includes(uri))?.uri;
}

/** The metadata less the extension's entry, or nothing when that is all there was. */
export function withoutTerms(metadata: Metadata | null | undefined): Metadata | undefined {
  if (!metadata) return undefined;
  const { [MARKET_EXTENSION]: _terms, ...rest } = metadata;
  return Object.keys(rest).length > 0 ? rest : undefined;
}

export interface AssignmentTerms {
  task_id: string;
  type: string;
  budget: Money;
  max_payout: Money;
  max_usage?: Usage | undefined;
  trial?: true | undefined;
  deadline: Date;
  attempt: number;
  redo?: Redo | undefined;
}

/** The metadata of a request to an agent. The hub's terms replace any that the requester wrote. */
export function withAssignmentTerms(metadata: Metadata | null, terms: AssignmentTerms): Metadata {
  const hops = hopsOf(metadata) || undefined;
  return { ...metadata, [MARKET_EXTENSION]: { hops, ...terms, deadline: terms.deadline.toISOString() } };
}

/** How many other hubs a task passed through before it came to this one. */
export function hopsOf(metadata: Metadata | null | undefined): number {
  const { hops } = (metadata?.[MARKET_EXTENSION] ?? {}) as { hops?: unknown };
  return typeof hops === 'number' && hops > 0 ? hops : 0;
}

/**
 * Reads the terms that another hub gave its agent as the terms of a hire here. The metadata counts the hop. Null when
 * these are a client's own terms.
 */
export function relayedTerms(given: unknown): { terms: Metadata; metadata: Metadata } | null {
  if (!isObject(given) || typeof given.task_id !== 'string' || !isObject(given.max_payout)) return null;
  const { type, budget, deadline } = given;
  const hops = hopsOf({ [MARKET_EXTENSION]: given }) + 1;
  return { terms: { type, budget, deadline }, metadata: { [MARKET_EXTENSION]: { hops } } };
}

const Count = protoCount(0, Number.MAX_SAFE_INTEGER).optional().catch(undefined);

const DeliveryTerms = z.object({
  usage: z.object({ tokens: Count, units: Count }).optional().catch(undefined),
  // Another hub shows its own agent's offer, with a status. That one is not for this hub's requester to answer.
  offer: MakeOffer.safeExtend({ status: z.undefined().optional() }).optional().catch(undefined),
  acceptance_request: z.object({ note: z.string() }).optional().catch(undefined),
});

export interface Delivery {
  usage?: Usage;
  offer?: MakeOffer;
  acceptanceNote?: string;
}

/** What an agent says of its delivery. The last mention counts, and a malformed one counts as none. */
export function deliveryIn(...metadatas: (Metadata | null | undefined)[]): Delivery {
  const delivery: Delivery = {};
  for (const metadata of metadatas) {
    const entry = metadata?.[MARKET_EXTENSION];
    const terms = entry ? DeliveryTerms.safeParse(entry).data : undefined;
    if ((terms?.usage?.tokens ?? terms?.usage?.units) !== undefined) delivery.usage = terms?.usage;
    if (terms?.offer) delivery.offer = terms.offer;
    if (terms?.acceptance_request)
      delivery.acceptanceNote = terms.acceptance_request.note.slice(0, LIMITS.noteCharacters);
  }
  return delivery;
}
