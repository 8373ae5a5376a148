import { randomUUID } from 'node:crypto';
import { jsonSchemaOf } from '../../../apps/api/src/http/json-schema.ts';
import { HubCardFields } from '@a2a-hub/contracts/agents';
import type { z } from 'zod';
import type { TestAgent } from '../agents.ts';

export type Fields = Record<string, any>;

/** Values by field name. They win over what a schema suggests, and one that is undefined leaves its field out. */
export function sampleValues(ids: Record<string, string>, agent: TestAgent): Fields {
  const { tenant_id, agent_id, task_id } = ids;
  const url = `${agent.url}/`;
  const money = { amount: '1', currency: 'USD' };
  const later = new Date(Date.now() + 3_600_000).toISOString();
  return {
    ...agent.card({ skills: ['sample'], description: 'A sample.', visibility: 'private', endpoint: url }),
    ...ids,
    ...money,
    requester_id: tenant_id,
    reviewer_id: tenant_id,
    shared_with: [tenant_id],
    allowed_agents: [agent_id],
    parent_task_id: task_id,
    subject_id: task_id,
    test_id: task_id,
    action: 'complete',
    url,
    callback_url: url,
    return_url: url,
    token_url: url,
    card: undefined,
    card_url: undefined,
    mcp_url: undefined,
    tool: undefined,
    openapi_url: undefined,
    operation: undefined,
    confirm_endpoint: undefined,
    mandate: undefined,
    cursor: undefined,
    budget: money,
    default_budget: money,
    approve_above: '1',
    inputs: [{ text: 'hello' }],
    executor_share: '0.5',
    typical_tokens: 10,
    rating: 4,
    deadline: later,
    to: later,
    as_of: later,
    created_before: later,
    from: '2020-01-01',
    since: '2020-01-01',
    created_after: '2020-01-01',
    type: 'echo',
    q: 'echo',
    email: 'a@example.com',
    contact_email: 'a@example.com',
    country: 'US',
    month: '2020-01',
    monthly_allowance: undefined,
    transaction: `0x${'ab'.repeat(32)}`,
    reference: randomUUID(),
    idempotency_key: randomUUID(),
    input: { text: 'hello' },
    output: { text: 'done' },
    metadata: { trace: 'a' },
    wait: 0,
    wait_seconds: 0,
    jwk: {
      kty: 'EC',
      crv: 'P-256',
      x: 'axfR8uEsQkf4vOblY6RA8ncDfYEt6zOg9KE5RdiYwpY',
      y: 'T-NC4v4af5uO5-tKfA-eFivOM1drMV7Oy7ZAaDe_UfU',
      kid: randomUUID(),
    },
  };
}

/** Which optional fields a sample has: all, or those named. */
export type Extras = 'all' | string[];

function valueOf(schema: Fields, models: Fields, values: Fields, extras: Extras): unknown {
  const inner = (part: Fields) => valueOf(part, models, values, 'all');
  if (schema.$ref) return valueOf(models[schema.$ref.split('/').at(-1)], models, values, extras);
  const [choice] = schema.anyOf ?? schema.oneOf ?? schema.allOf ?? [];
  if (choice) return valueOf(choice, models, values, extras);
  if (schema.enum || 'const' in schema) return schema.const ?? schema.enum[0];
  if (schema.type === 'array') return [inner(schema.items ?? {})];
  if ([schema.type].flat().includes('boolean')) return schema.default ?? false;
  if (schema.type === 'integer' || schema.type === 'number') return schema.default ?? Math.max(schema.minimum ?? 1, 1);
  if (schema.type !== 'object') return schema.default ?? '100';
  const wanted = Object.entries<Fields>(schema.properties ?? {}).filter(
    ([name]) => extras === 'all' || extras.includes(name) || schema.required?.includes(name),
  );
  const given = wanted.map(([name, field]) => [name, name in values ? values[name] : inner(field)]);
  return Object.fromEntries(given.filter(([, value]) => value !== undefined));
}

export type Sampler = (values: Fields, extras: Extras) => Fields;

/** Optional to their schemas, though a call goes nowhere, or waits, without them. */
const USUAL = ['type', 'message', 'wait_seconds'];

export function jsonSampler(schema: Fields, models: Fields = schema.$defs): Sampler {
  return (values, extras) =>
    valueOf(schema, models, values, extras === 'all' ? extras : [...USUAL, ...extras]) as Fields;
}

/** Makes values that fit the schema. Where its rules want more than the required fields, it adds a card's, or else all. */
export function sampler(source: z.ZodType | undefined): Sampler {
  if (!source) return () => ({});
  const { schema, models } = jsonSchemaOf(source, 'input');
  const sample = jsonSampler(schema, models);
  return (values, extras) => {
    const tries = extras === 'all' ? [] : [extras, [...extras, ...Object.keys(HubCardFields.shape)]];
    return (
      tries.map((some) => sample(values, some)).find((given) => source.safeParse(given).success) ??
      sample(values, 'all')
    );
  };
}
