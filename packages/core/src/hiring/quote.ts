import { toParts } from '@a2a-hub/contracts/content';
import { formatAmount } from '@a2a-hub/contracts/decimal';
import type { Quote, QuoteRequest } from '@a2a-hub/contracts/tasks';
import { type Listing, visibleListing } from '../agents/listings.ts';
import { walletIdOf } from '../ledger/holds.ts';
import type { Actor } from '../platform/actor.ts';
import { type HubError, invalidField } from '../platform/errors.ts';
import type { Hub } from '../platform/hub.ts';
import { signCheckout } from '../pricing/mandates/checkout.ts';
import type { Offer } from '../tasks/attempts.ts';
import { needOf } from './need.ts';
import { candidatesFor, type Need, noOffer, offerFrom, rulesOutAgent } from './offers.ts';

const OTHERS_SHOWN = 10;

type Passed = Quote['others'][number];

function passedOver({ id, name, version }: Listing, reason: string, detail: string): Passed {
  return { agent_id: id, name, pricing: version.pricing, reason, detail };
}

async function canPay(hub: Hub, { payer }: Need, { holdMicros, listing }: Offer): Promise<boolean> {
  if (holdMicros === 0n) return true;
  const id = walletIdOf(payer.tenantId, listing.version.pricing.currency);
  const wallet = await hub.db.wallet.findUnique({ where: { id } });
  if (!wallet || wallet.debt_micros !== 0n) return false;
  return wallet.promotional_micros + wallet.paid_in_micros + wallet.earned_micros >= holdMicros;
}

/** Follows a send: the best agent that the wallet covers. With none covered, it is the best, to show what to top up. */
async function choose(hub: Hub, need: Need): Promise<{ offer: Offer; others: Passed[] }> {
  const exclude = need.parent?.ancestorAgents ?? [];
  const seen = new Set<string>();
  const offers: { offer: Offer; covered: boolean }[] = [];
  const refused: { listing: Listing; error: HubError }[] = [];
  for (const anyPrice of [false, true]) {
    let looked = 0;
    for await (const listing of candidatesFor(hub, need, { exclude, anyPrice })) {
      if (++looked > OTHERS_SHOWN && offers.some(({ covered }) => covered)) break;
      if (seen.has(listing.id)) continue;
      seen.add(listing.id);
      try {
        const offer = await offerFrom(hub, need, listing);
        offers.push({ offer, covered: await canPay(hub, need, offer) });
      } catch (error) {
        if (!rulesOutAgent(error)) throw error;
        refused.push({ listing, error });
      }
    }
  }
  const chosen = offers.find(({ covered }) => covered) ?? offers[0];
  if (!chosen)
    throw noOffer(
      need,
      refused.map(({ error }) => error),
    );
  const lower = `It ranks lower on fit, reputation, price, speed and load, with prefer set to "${need.prefer ?? 'best'}".`;
  const unchosen = offers
    .filter((other) => other !== chosen)
    .map(({ offer, covered }) =>
      covered || !chosen.covered
        ? passedOver(offer.listing, 'ranked_lower', lower)
        : passedOver(offer.listing, 'insufficient_funds', 'The wallet cannot cover its price.'),
    );
  const ruledOut = refused.map(({ listing, error }) => passedOver(listing, error.code, error.message));
  return { offer: chosen.offer, others: [...unchosen.slice(0, OTHERS_SHOWN), ...ruledOut.slice(0, OTHERS_SHOWN)] };
}

/** Who would be hired, and at what price. Nothing is held or stored. */
export async function quoteTask(hub: Hub, actor: Actor, request: QuoteRequest): Promise<Quote> {
  const need = await needOf(hub, actor, request, request.input === undefined ? undefined : toParts(request.input));
  if (request.agent_id === undefined && need.skill === null && !need.text) {
    throw invalidField('type', 'Give the skill that you need, an input to match by, or an agent_id.');
  }
  const { offer, others } =
    request.agent_id === undefined
      ? await choose(hub, need)
      : { offer: await offerFrom(hub, need, await visibleListing(hub, actor, request.agent_id)), others: [] };
  const { listing, holdMicros } = offer;
  const { pricing, skillTags } = listing.version;
  const type = need.skill ?? skillTags[0] ?? '';
  const quoted = { agentId: listing.id, agentName: listing.name, type, holdMicros, currency: pricing.currency };
  return {
    agent_id: listing.id,
    name: listing.name,
    type,
    pricing,
    price: { amount: formatAmount(holdMicros), currency: pricing.currency },
    budget: { amount: formatAmount(need.budget.micros), currency: need.budget.currency },
    others,
    checkout: holdMicros > 0n ? await signCheckout(hub, actor, quoted) : null,
  };
}
