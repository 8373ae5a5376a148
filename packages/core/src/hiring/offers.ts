import { missingExtension } from '@a2a-hub/a2a/market';
import { formatAmount } from '@a2a-hub/contracts/decimal';
import type { NearAgent } from '@a2a-hub/contracts/errors';
import type { Pricing } from '@a2a-hub/contracts/money';
import { leastCostMicros } from '@a2a-hub/contracts/prices';
import { type Said, say } from '@a2a-hub/contracts/reasons';
import type { MarketTerms } from '@a2a-hub/contracts/tasks';
import { checkValue, getListing, type Listing } from '../agents/index.ts';
import { nearestAgents, rankAgents } from '../discovery/index.ts';
import type { Actor } from '../platform/actor.ts';
import { HubError, invalidField, invalidFields } from '../platform/errors.ts';
import type { Hub } from '../platform/hub.ts';
import { storableText } from '../platform/json.ts';
import { approvalNeeded, chargesPerUse, fundingFor, holdFor, type Payer } from '../pricing/index.ts';
import type { Offer, Standards } from '../tasks/index.ts';
import { checkFor, type CheckPlan, judgeTakesBudget } from './guarantees.ts';
import { type Parent, parentCap } from './parents.ts';
import { requireStandards, standardsInWords } from './standards.ts';

export interface Budget {
  micros: bigint;
  currency: string;
}

/** What a requester wants done, and how it pays. */
export interface Need {
  /** Decides which agents can be seen. */
  viewer: Actor;
  payer: Payer;
  skill: string | null;
  /** The words to match when there is no skill. */
  text: string;
  /** Undefined, in a quote, skips the check against the agent's schema. */
  input: unknown;
  budget: Budget;
  /** The deadline of its project. */
  endsBy?: Date | null | undefined;
  /** This much needs no further approval. */
  approvedMicros?: bigint | undefined;
  prefer: MarketTerms['prefer'];
  standards: Standards | undefined;
  /** Whether an agent priced by offer will do: it was named, or its offer is to be accepted by the hub. */
  takesOffers: boolean;
  parent: Parent | null;
  /** The A2A extensions that the requester speaks. Null, when it named the agent, rules nobody out. */
  extensions: string[] | null;
  /** With a check, `budget` is what its judge leaves for the agent. */
  check?: CheckPlan;
}

/** How many of the best agents are tried before the hub gives up. */
export const CANDIDATES = 50;
/** What a refusal tells of the agents that came nearest to a text. */
const NEAREST = { agents: 5, descriptionCharacters: 300 };

function priceInWords(pricing: Pricing): Said {
  const { model, rate, currency, unit = '', minimum, tiers } = pricing;
  if (model !== 'per_unit') return say(model === 'per_token' ? 'token_price' : 'task_price', { rate, currency });
  if (minimum === undefined && !tiers) return say('unit_price', { rate, currency, unit });
  return say('least_price', { amount: formatAmount(leastCostMicros(pricing)), currency });
}

function requireWithinBudget({ version: { pricing } }: Listing, { budget, check }: Need): void {
  const { currency } = pricing;
  const leastMicros = leastCostMicros(pricing);
  if (budget.currency === currency && budget.micros >= leastMicros) return;
  const price = priceInWords(pricing);
  const members = { required: formatAmount(leastMicros), currency };
  const refuse = (path: string, said: Said): HubError =>
    new HubError('budget_too_low', said, { ...members, errors: [{ path, ...said }] });
  if (budget.currency !== currency) {
    throw refuse('budget.currency', say('budget_currency_differs', { price, currency }));
  }
  if (check?.reserveMicros) {
    throw judgeTakesBudget(check, currency, { required: formatAmount(leastMicros + check.reserveMicros) });
  }
  throw refuse('budget', say('budget_below_price', { price, budget: formatAmount(budget.micros) }));
}

/** What taking the offer can cost, with the judge's tries. */
export function mostCostOf({ holdMicros, check }: Offer): bigint {
  return check ? holdMicros + check.reserveMicros : holdMicros;
}

/** The terms on which this agent can take the need. Throws the reason when it cannot. */
export async function offerFrom(hub: Hub, need: Need, listing: Listing): Promise<Offer> {
  const { version, status } = listing;
  if (status !== 'active') {
    throw invalidField('agent_id', say('agent_not_active', { status }), 'no_matching_agent');
  }
  if (need.skill !== null && !version.skillTags.includes(need.skill)) {
    const skills = version.skillTags.slice(0, 10).join(', ');
    throw invalidField('type', say('skill_not_offered', { skills }), 'no_matching_agent');
  }
  if (need.standards) await requireStandards(hub, listing.id, need.standards);
  if (version.pricing.model === 'offer' && !need.takesOffers) {
    throw invalidField('accept_offers', say('priced_by_offer'), 'no_matching_agent');
  }
  const unspoken = need.extensions && missingExtension(version.profile, need.extensions);
  if (unspoken) {
    const detail = `The agent requires the A2A extension ${unspoken}. Name it in the A2A-Extensions header.`;
    throw invalidField('agent_id', detail, 'no_matching_agent');
  }
  const errors = need.input === undefined ? [] : await checkValue(version, 'input', need.input, need.payer.tenantId);
  if (errors.length > 0) throw invalidFields(errors, 'input_invalid');

  const listedHold = holdFor(version.pricing, need.budget.micros);
  const { caps, subscriptionId, freeTasks } = await fundingFor(hub, need.payer, listing, need.skill, listedHold).catch(
    (error) => {
      // A budget that cannot pay the price is the more useful thing to hear.
      if (chargesPerUse(version.pricing)) requireWithinBudget(listing, need);
      throw error;
    },
  );
  const paid = subscriptionId === null && !freeTasks && chargesPerUse(version.pricing);
  if (paid) requireWithinBudget(listing, need);
  const offer: Offer = {
    listing,
    feeBps: hub.settings.HUB_FEE_BPS,
    holdMicros: paid ? listedHold : 0n,
    caps: paid && need.parent ? [...caps, parentCap(need.parent, version.pricing.currency)] : caps,
    subscriptionId,
    check: need.check && checkFor(need.check, need.payer.tenantId, listing),
    freeTasks,
  };
  const micros = mostCostOf(offer);
  if (micros > (need.approvedMicros ?? 0n) && (await approvalNeeded(hub, need.payer, micros))) offer.ask = { micros };
  return offer;
}

export interface Search {
  exclude: string[];
  /** Gives new agents their small share of the work. */
  explore?: boolean;
  /** Also yields agents whose price cannot fit, to say why they were passed over. */
  anyPrice?: boolean;
}

/** The agents that may fit the need, best first. */
export async function* candidatesFor(hub: Hub, need: Need, search: Search): AsyncGenerator<Listing> {
  const ranked = await rankAgents(hub, need.viewer, {
    ...(need.skill === null ? { text: need.text } : { skill: need.skill }),
    prefer: need.prefer,
    standards: need.standards,
    budget: search.anyPrice ? undefined : need.budget,
    acceptOffers: need.takesOffers,
    exclude: search.exclude,
    explore: search.explore,
    limit: CANDIDATES,
  });
  for (const { agentId } of ranked) {
    const listing = await getListing(hub, agentId);
    if (listing?.version.autoMatch) yield listing;
  }
}

/** A refusal that is about one agent, so that another may do. */
export function rulesOutAgent(error: unknown): error is HubError {
  return error instanceof HubError && (error.status === 402 || error.status === 422);
}

async function nearestTo(hub: Hub, need: Need): Promise<{ candidates: NearAgent[]; sure: boolean }> {
  const { viewer, text, budget, standards, parent } = need;
  const wanted = { text, budget, standards, exclude: parent?.ancestorAgents, limit: NEAREST.agents };
  const { nearest, sure } = await nearestAgents(hub, viewer, wanted);
  const candidates: NearAgent[] = [];
  for (const { agentId, confidence = 0 } of nearest) {
    const listing = await getListing(hub, agentId);
    if (!listing) continue;
    const { description: texts } = listing.version;
    const description = storableText(texts['en'] ?? Object.values(texts)[0] ?? '', NEAREST.descriptionCharacters);
    candidates.push({
      agent_id: agentId,
      name: listing.name,
      description,
      confidence: Math.floor(confidence * 1000) / 1000,
    });
  }
  return { candidates, sure };
}

/** What to tell a requester for whom every candidate was ruled out. */
export async function noOffer(hub: Hub, need: Need, refusals: HubError[]): Promise<HubError> {
  const unpaid = refusals.find((refusal) => refusal.status === 402);
  if (unpaid) return unpaid;
  const { candidates, sure } = need.skill === null ? await nearestTo(hub, need) : { candidates: undefined, sure: true };
  if (!sure && candidates?.length) {
    const said = say('nobody_fits', {
      nearest: candidates.map(({ name, agent_id }) => `${name} (${agent_id})`).join(', '),
    });
    return new HubError('no_matching_agent', said, { errors: [{ path: 'input', ...said }], candidates });
  }
  const fits = need.skill === null ? 'fits this request' : `has the skill "${need.skill}"`;
  const wanted = [fits, ...standardsInWords(need.standards)].join(' and ');
  const budget = `${formatAmount(need.budget.micros)} ${need.budget.currency}`;
  const [best] = refusals;
  const detail = best
    ? `No active agent that ${wanted} can take this task. For the best one: ${best.message}`
    : `No active agent ${wanted} within the budget of ${budget}. See GET /agents/discover, or raise the budget.`;
  return new HubError('no_matching_agent', detail, {
    errors: best?.members.errors ?? [{ path: need.skill === null ? 'input' : 'type', message: detail }],
    candidates,
  });
}
