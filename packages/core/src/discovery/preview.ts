import type { SearchPreview, SearchPreviewRequest } from '@a2a-hub/contracts/discovery';
import { say } from '@a2a-hub/contracts/reasons';
import { NEW_AGENT_REPUTATION } from '@a2a-hub/contracts/reviews';
import { getAgent, ownedAgent } from '../agents/index.ts';
import { type Actor, requireTenant } from '../platform/actor.ts';
import { invalidField } from '../platform/errors.ts';
import type { Hub } from '../platform/hub.ts';
import { type Candidate, loadCandidates } from './candidates.ts';
import { CONFIDENT } from './confidence.ts';
import { comparedPrice, type ListingText, type Terms, termsOf } from './documents.ts';
import { hitOf, matchOf, missingWords } from './explain.ts';
import { BATCHES_PER_SEARCH, catchUpIndex } from './indexer.ts';
import { rank } from './merit.ts';
import { passagesOf, withVectors } from './passages.ts';
import { embedPassages } from './semantic.ts';
import { partyOf, shelvesFor } from './shelves.ts';
import { type Guest, searchText } from './text-search.ts';

const LEADERS = 5;
/** Ties go to the older listing, and no document is newer than this. */
const NEW_DOCUMENT = 2 ** 31 - 1;
const NEWCOMER: Candidate = {
  id: NEW_DOCUMENT,
  agentId: '',
  tags: [],
  // The ranking takes an agent that is priced by offer as neither cheap nor dear.
  pricing: { model: 'offer', rate: '0', currency: '' },
  price: '0',
  reputation: NEW_AGENT_REPUTATION,
  completedTasks: 0,
  latencyMs: null,
  openTasks: 0,
  maxConcurrency: null,
};

function listingOf(request: SearchPreviewRequest, listed: ListingText | undefined): ListingText {
  const description = request.description ?? listed?.description;
  if (!description) throw invalidField('description', say('preview_needs_listing'));
  return {
    name: request.agent_name ?? listed?.name ?? '',
    description,
    skills: request.skills ?? listed?.skills ?? [],
    skill_details: request.skill_details ?? listed?.skill_details ?? [],
    examples: request.examples === undefined ? (listed?.examples ?? []) : (request.examples ?? []),
  };
}

/** The agent's standing, and the words that the index has for it, if it is on the shelves. */
async function filedAs(hub: Hub, shelves: string[], agentId: string): Promise<Pick<Guest, 'candidate' | 'replaces'>> {
  const document = await hub.db.searchDocument.findUnique({ where: { agent_id: agentId } });
  const [candidate] = document ? await loadCandidates(hub, { shelves, tags: [] }, [document.id]) : [];
  if (document && candidate) return { candidate, replaces: JSON.parse(document.terms) as Terms };
  return { candidate: { ...NEWCOMER, reputation: document?.reputation ?? NEW_AGENT_REPUTATION } };
}

/** Where a listing would come in its owner's search for a request, and why. Nothing is stored. */
export async function previewSearch(hub: Hub, actor: Actor, request: SearchPreviewRequest): Promise<SearchPreview> {
  requireTenant(actor, 'agents:write');
  const { q, agent_id: agentId } = request;
  const listed =
    agentId === undefined ? undefined : await getAgent(hub, actor, (await ownedAgent(hub, actor, agentId)).id);
  const listing = listingOf(request, listed);
  await catchUpIndex(hub, BATCHES_PER_SEARCH);
  const [shelves, party, passages] = [await shelvesFor(hub, actor), partyOf(actor), passagesOf(listing)];
  const { candidate, replaces } = listed ? await filedAs(hub, shelves, listed.agent_id) : { candidate: NEWCOMER };
  const pricing = request.pricing ?? listed?.pricing;
  const vectors = await embedPassages(
    hub,
    party,
    passages.map(({ text }) => text),
  );
  const guest: Guest = {
    candidate: pricing ? { ...candidate, pricing, price: comparedPrice(pricing) } : candidate,
    terms: termsOf(listing),
    replaces,
    passages: withVectors(passages, vectors ?? []),
  };
  const { matches, readings, semantic } = await searchText(hub, { shelves, tags: [] }, { text: q, party, guest });
  const ranked = rank(matches, 'best', hub.settings.HUB_CURRENCY);
  const own = ranked.find(({ id }) => id === candidate.id);
  const leaders = ranked.slice(0, LEADERS);
  const names = await hub.db.agent.findMany({
    where: { id: { in: leaders.map((leader) => leader.agentId) } },
    select: { id: true, name: true },
  });
  return {
    place: own ? ranked.indexOf(own) + 1 : null,
    total: ranked.length,
    match: own ? matchOf(hitOf(own), listing, readings, []) : null,
    hirable: (own?.confidence ?? 0) >= CONFIDENT && listed?.auto_match !== false,
    missing_words: missingWords(listing, q, readings),
    closest_passage: passages.filter((_, place) => vectors?.[place]?.length)[own?.closestPassage ?? -1] ?? null,
    leaders: leaders.map((leader) => {
      const { score, fit, confidence, quality } = matchOf(hitOf(leader), listing, [], []);
      const name = leader === own ? listing.name : (names.find(({ id }) => id === leader.agentId)?.name ?? '');
      return { agent_id: leader.agentId || (agentId ?? null), name, score, fit, confidence, quality };
    }),
    semantic,
  };
}
