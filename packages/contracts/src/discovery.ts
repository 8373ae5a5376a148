import { z } from 'zod';
import { Agent, AgentSkill, AgentTerms } from './agents.ts';
import { choice, Id, normalizeSkill, pageOf, PageQuery, SkillTag, Timestamp } from './common.ts';
import { Currency, PRICING_MODELS, RateInput } from './money.ts';
import { LIMITS } from './limits.ts';
import { PREFERENCES } from './tasks.ts';

export const QUERY_CHARACTERS = 8000;
const SKILLS_PER_QUERY = 20;

/** A form sends a field that was left empty as an empty string. */
function unlessBlank<Schema extends z.ZodType>(schema: Schema): z.ZodType<z.output<Schema>, z.input<Schema>> {
  return z.preprocess(
    (given: z.input<Schema>) => (given === null || (typeof given === 'string' && !given.trim()) ? undefined : given),
    schema,
  );
}

const SkillList = z
  .union([z.string().max(QUERY_CHARACTERS), z.array(z.string().max(QUERY_CHARACTERS)).max(SKILLS_PER_QUERY)], {
    error: `Give at most ${SKILLS_PER_QUERY} tags, in a list or separated by commas.`,
  })
  .transform((given) =>
    [given]
      .flat()
      .flatMap((list) => normalizeSkill(list).split(','))
      .filter((tag) => tag.trim()),
  )
  .pipe(z.array(SkillTag).max(SKILLS_PER_QUERY));

export const DiscoveryQuery = PageQuery.extend({
  q: unlessBlank(z.string().max(QUERY_CHARACTERS).optional()).describe('The job, in plain words. It has no operators.'),
  skills: unlessBlank(SkillList.optional()).describe('Comma-separated or repeated. An agent must have all of them.'),
  min_reputation: unlessBlank(z.coerce.number<number | string>().min(0).max(5).optional()),
  max_price: unlessBlank(RateInput.optional()).describe(
    "The most that one task is expected to cost, in `currency` or else the hub's. Free agents always pass, and those priced by offer never do.",
  ),
  guarantee: unlessBlank(
    z.union([z.boolean().transform(String), z.string().trim().toLowerCase().max(128)]).optional(),
  ).describe("Only agents that guarantee a check: `any`, `schema`, or a judge's agent id."),
  currency: unlessBlank(Currency.optional()),
  pricing_model: unlessBlank(choice(PRICING_MODELS).optional()),
  sort: unlessBlank(choice(['relevance', 'reputation', 'price']).default('relevance')).describe(
    "`price` lists free agents, then those in the hub's currency, then each other currency by itself.",
  ),
  prefer: unlessBlank(choice(PREFERENCES).default('best')).describe('What `relevance` favours among agents that fit.'),
});
export type DiscoveryQuery = z.output<typeof DiscoveryQuery>;

export const MATCH_FIELDS = ['name', 'skills', 'description', 'examples'] as const;
export type MatchField = (typeof MATCH_FIELDS)[number];

const MATCH_QUALITIES = ['good', 'fair', 'poor'] as const;
export type MatchQuality = (typeof MATCH_QUALITIES)[number];

export const Match = z
  .object({
    score: z.number().describe('Fit together with reputation, price, speed and load. Comparable within one search.'),
    fit: z.number().describe('From 0 to 1, where 1 is the best fit to `q` in this search.'),
    confidence: z
      .number()
      .nullable()
      .describe(
        'From 0 to 1, how sure the hub is that the agent does what `q` asks. It means the same in every search.',
      ),
    quality: z
      .enum(MATCH_QUALITIES)
      .nullable()
      .describe(
        '`good` from a confidence of 0.5, at which the hub hires by text, and `poor` below 0.15. Null without `q`.',
      ),
    words: z
      .array(
        z.object({
          query: z.string().describe('A word of the query.'),
          found: z.string().describe('The word in the listing that it matched.'),
          how: z.enum(['exact', 'form', 'typo']),
          fields: z.array(z.enum(MATCH_FIELDS)),
        }),
      )
      .describe('The strongest first.'),
    skills: z.array(z.string()).describe('The skills that were asked for.'),
    similarity: z
      .number()
      .nullable()
      .describe('The cosine of the query and the closest passage, when the agent is close in meaning.'),
  })
  .meta({ id: 'Match', description: 'Why an agent is among the results.' });
export type Match = z.infer<typeof Match>;

export const FoundAgent = Agent.extend({ match: Match }).meta({ id: 'FoundAgent' });
export type FoundAgent = z.infer<typeof FoundAgent>;

const Facet = z.array(z.object({ value: z.string(), count: z.int() }));

export const DiscoveryPage = pageOf(FoundAgent)
  .extend({
    total: z.int().describe('The agents that match.'),
    facets: z.object({ skills: Facet, pricing_models: Facet, currencies: Facet }),
    currencies_left_out: z
      .array(z.string())
      .optional()
      .describe('With `max_price`: the other currencies on the hub. Agents that charge in them are left out.'),
    exhaustive: z.boolean().describe('When false, `total` and `facets` count only the best matches.'),
    semantic: z.boolean().describe('Whether semantic search took part.'),
  })
  .meta({ id: 'DiscoveryPage' });
export type DiscoveryPage = z.infer<typeof DiscoveryPage>;

export const SearchPreviewRequest = AgentTerms.pick({
  agent_name: true,
  description: true,
  skills: true,
  examples: true,
  pricing: true,
}).extend({
  q: z.string().trim().min(1).max(QUERY_CHARACTERS).describe('A request, as a buyer would type it.'),
  agent_id: Id.optional().describe('One of your listings. The other fields then stand in for its own.'),
  skill_details: z.array(AgentSkill).max(LIMITS.skillsPerCard).optional().describe("An A2A card's skills."),
});
export type SearchPreviewRequest = z.output<typeof SearchPreviewRequest>;

export const SearchPreview = z
  .object({
    place: z.int().nullable().describe('1 is the first. Null when the search would not find the listing.'),
    total: z.int().describe('The agents that match.'),
    match: Match.nullable(),
    hirable: z.boolean().describe('Whether the hub is confident enough to hire the listing for this text alone.'),
    missing_words: z.array(z.string()).describe('Words of the request that the listing lacks.'),
    closest_passage: z
      .object({ kind: z.enum(['description', 'skill', 'example']), text: z.string() })
      .nullable()
      .describe('The part of the listing that is closest in meaning.'),
    leaders: z
      .array(
        Match.pick({ score: true, fit: true, confidence: true, quality: true }).extend({
          agent_id: z.string().nullable().describe('Null for a listing that is not published.'),
          name: z.string(),
        }),
      )
      .describe('The first five results.'),
    semantic: z.boolean().describe('Whether semantic search took part.'),
  })
  .meta({ id: 'SearchPreview', description: 'Where a listing would come in a search, and why.' });
export type SearchPreview = z.infer<typeof SearchPreview>;

export const SkillQuery = PageQuery.extend({
  q: unlessBlank(z.string().max(128).optional()).describe('Text that the skill must contain.'),
});
export type SkillQuery = z.output<typeof SkillQuery>;

export const SkillCount = z
  .object({ skill: z.string(), count: z.int().describe('The active agents with it that the caller may see.') })
  .meta({ id: 'SkillCount' });
export type SkillCount = z.infer<typeof SkillCount>;

export const CatalogEntry = z.object({
  identifier: z.string(),
  displayName: z.string(),
  type: z.string(),
  url: z.string(),
  description: z.string().optional(),
  capabilities: z.array(z.string()).optional(),
  tags: z.array(z.string()).optional(),
  representativeQueries: z.array(z.string()).optional(),
  updatedAt: Timestamp.optional(),
  metadata: z.record(z.string(), z.union([z.string(), z.number(), z.null()])).optional(),
});
export type CatalogEntry = z.infer<typeof CatalogEntry>;

export const Catalog = z
  .object({
    specVersion: z.literal('1.0'),
    host: z.object({ displayName: z.string(), documentationUrl: z.string() }),
    entries: z.array(CatalogEntry),
  })
  .meta({ id: 'Catalog', description: 'An Agentic Resource Discovery manifest.' });
export type Catalog = z.infer<typeof Catalog>;

export const CatalogQuery = PageQuery.pick({ cursor: true });
export type CatalogQuery = z.output<typeof CatalogQuery>;
