/** The market extension, which docs/market-extension.md specifies. */
import type { Metadata } from '@a2a-hub/contracts/content';
import { LIMITS } from '@a2a-hub/contracts/limits';
import type { Money } from '@a2a-hub/contracts/money';
import { z } from 'zod';
import { protoCount } from './proto-json.ts';

export const MARKET_EXTENSION = 'urn:a2a-hub:market:v1';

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
  deadline: Date;
  attempt: number;
}

/** The metadata of a request to an agent. The hub's terms replace any that the requester wrote. */
export function withAssignmentTerms(metadata: Metadata | null, terms: AssignmentTerms): Metadata {
  return { ...metadata, [MARKET_EXTENSION]: { ...terms, deadline: terms.deadline.toISOString() } };
}

const DeliveryTerms = z.object({
  usage: z
    .object({ tokens: protoCount(0, Number.MAX_SAFE_INTEGER) })
    .optional()
    .catch(undefined),
  acceptance_request: z.object({ note: z.string() }).optional().catch(undefined),
});

export interface Delivery {
  usage?: { tokens: number };
  acceptanceNote?: string;
}

/** What an agent says of its delivery. The last mention counts, and a malformed one counts as none. */
export function deliveryIn(...metadatas: (Metadata | null | undefined)[]): Delivery {
  const delivery: Delivery = {};
  for (const metadata of metadatas) {
    const entry = metadata?.[MARKET_EXTENSION];
    const terms = entry ? DeliveryTerms.safeParse(entry).data : undefined;
    if (terms?.usage) delivery.usage = terms.usage;
    if (terms?.acceptance_request)
      delivery.acceptanceNote = terms.acceptance_request.note.slice(0, LIMITS.noteCharacters);
  }
  return delivery;
}
