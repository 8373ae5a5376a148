import { toParts } from '@a2a-hub/contracts/content';
import { formatAmount } from '@a2a-hub/contracts/decimal';
import { meterUnits } from '@a2a-hub/contracts/prices';
import type { Quote, QuoteRequest } from '@a2a-hub/contracts/tasks';
import { getListing, type Listing, visibleListing } from '../agents/index.ts';
import { isFull, rankAgents, type Ranked, shortfall } from '../discovery/index.ts';
import { canHold } from '../ledger/index.ts';
import type { Actor } from '../platform/actor.ts';
import { type HubError, invalidField } from '../platform/errors.ts';
import type { Hub } from '../platform/hub.ts';
import { costOf, requireRoom, signCheckout, trialsLeft } from '../pricing/index.ts';
import type { Offer } from '../tasks/index.ts';
import { needOf } from './need.ts';
import { CANDIDATES, type Need, noOffer, offerFrom, rulesOutAgent } from './offers.ts';

const OTHERS_SHOWN = 10;

type Passed = Quote['others'][number];

function passedOver({ id, name, version }: Listing, reason: string, detail: string): Passed {
  return { agent_id: id, name, pricing: version.pricing, reason, detail };
}

async function canPay(hub: Hub, { payer }: Need, { holdMicros, listing }: Offer): Promise<boolean> {
  return holdMicros === 0n || canHold(hub, payer.tenantId, listing.version.pricing.currency, holdMicros);
}

/** Refuses what the commit of a send would: an offer that passes a limit for the day, the month, the project or the parent task. */
async function quotableOffer(hub: Hub, need: Need, listing: Listing): Promise<Offer> {
  const offer = await offerFrom(hub, need, listing);
  await requireRoom(hub, offer.caps, offer.holdMicros);
  return offer;
}

interface Option {
  offer: Offer;
  ranked: Ranked;
  covered: boolean;
}

function whyNot({ offer: { listing, holdMicros }, ranked, covered }: Option, chosen: Option): Passed {
  if (chosen.covered && !covered)
    return passedOver(listing, 'insufficient_funds', 'The wallet cannot cover its price.');
  if (holdMicros > 0n && costOf(ranked.price) > holdMicros) {
    const typical = `${formatAmount(costOf(ranked.price))} ${ranked.pricing.currency}`;
    return passedOver(listing, 'budget_too_low', `Its typical task costs ${typical}, which is more than the budget.`);
  }
  return isFull(ranked) && !isFull(chosen.ranked)
    ? passedOver(listing, 'at_capacity', 'It is running as many tasks as its max_concurrency allows.')
    : passedOver(listing, 'ranked_lower', shortfall(ranked, chosen.ranked));
}

/** Follows a send: the best agent that the wallet covers. With none covered, it is the best, to show what to top up. */
async function choose(hub: Hub, need: Need): Promise<{ offer: Offer; others: Passed[] }> {
  const { viewer, skill, text, prefer, standards, parent } = need;
  const wanted = {
    skill: skill ?? undefined,
    text,
    prefer,
    standards,
    exclude: parent?.ancestorAgents,
    limit: CANDIDATES,
  };
  const seen = new Set<string>();
  const options: Option[] = [];
  const refused: { listing: Listing; error: HubError }[] = [];
  // The second round meets the agents whose price cannot fit, to say so.
  for (const budget of [need.budget, undefined]) {
    let looked = 0;
    for (const ranked of await rankAgents(hub, viewer, { ...wanted, budget, acceptOffers: need.takesOffers })) {
      if (++looked > OTHERS_SHOWN && options.some(({ covered }) => covered)) break;
      const listing = seen.has(ranked.agentId) ? null : await getListing(hub, ranked.agentId);
      if (!listing?.version.autoMatch) continue;
      seen.add(listing.id);
      try {
        const offer = await quotableOffer(hub, need, listing);
        options.push({ offer, ranked, covered: await canPay(hub, need, offer) });
      } catch (error) {
        if (!rulesOutAgent(error)) throw error;
        refused.push({ listing, error });
      }
    }
  }
  const chosen = options.find(({ covered }) => covered) ?? options[0];
  const errors = refused.map(({ error }) => error);
  if (!chosen) throw await noOffer(hub, need, errors);
  const unchosen = options.filter((option) => option !== chosen).map((option) => whyNot(option, chosen));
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
      : { offer: await quotableOffer(hub, need, await visibleListing(hub, actor, request.agent_id)), others: [] };
  const { listing, holdMicros } = offer;
  const { pricing, skillTags } = listing.version;
  const type = need.skill ?? skillTags[0] ?? '';
  const units = request.units ?? pricing.typical_units ?? 1;
  const quoted = { agentId: listing.id, agentName: listing.name, type, holdMicros, currency: pricing.currency };
  return {
    agent_id: listing.id,
    name: listing.name,
    type,
    pricing,
    price: { amount: formatAmount(holdMicros), currency: pricing.currency },
    needs_approval: offer.ask !== undefined,
    budget: {
      amount: formatAmount(need.budget.micros + (need.check?.reserveMicros ?? 0n)),
      currency: need.budget.currency,
    },
    ...(pricing.model === 'per_unit' && { estimate: meterUnits(pricing, units, need.budget.micros) }),
    ...(pricing.free_tasks !== undefined && { free_tasks_left: await trialsLeft(hub, need.payer.tenantId, listing) }),
    others,
    checkout: holdMicros > 0n ? await signCheckout(hub, actor, quoted) : null,
  };
}
