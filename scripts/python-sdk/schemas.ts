/** Reduces the OpenAPI document to two JSON Schemas, of answers and of requests, from which plain Python comes. */
import { openApiDocument, ROUTES } from '@a2a-hub/api';
import { BatchResult } from '@a2a-hub/contracts/batches';
import { ReceiptClaims } from '@a2a-hub/contracts/receipts';
import { WebhookEvent } from '@a2a-hub/contracts/webhooks';
import { z } from 'zod';

interface Schema {
  $ref?: string;
  type?: string | string[];
  format?: string;
  description?: string;
  enum?: unknown[];
  const?: unknown;
  anyOf?: Schema[];
  oneOf?: Schema[];
  allOf?: Schema[];
  items?: Schema;
  properties?: Schemas;
  additionalProperties?: Schema | boolean;
  required?: string[];
  customTypePath?: string;
}
type Schemas = Record<string, Schema>;

interface Operation {
  parameters: { name: string; in: string; required?: boolean; schema: Schema }[];
  requestBody?: { content: { 'application/json'?: { schema: Schema } } };
}

/** The keyword arguments of the SDK's methods: a route's body, or else its query. */
const REQUESTS = {
  SendTask: 'post /tasks/send',
  QuoteTask: 'post /tasks/quote',
  ListTasks: 'get /tasks',
  CancelTask: 'post /tasks/{task_id}/cancel',
  AcceptTask: 'post /tasks/{task_id}/accept',
  ReviewTask: 'post /tasks/{task_id}/reviews',
  ApproveTask: 'post /tasks/{task_id}/approve',
  SearchAgents: 'get /agents/discover',
  PreviewSearch: 'post /agents/search-preview',
  ListAgents: 'get /agents',
  RegisterAgent: 'post /agents',
  RegisterTools: 'post /agents/batch',
  UpdateAgent: 'patch /agents/{agent_id}',
  ListReviews: 'get /agents/{agent_id}/reviews',
  ListFiles: 'get /files',
  CreateProject: 'post /projects',
  ListProjects: 'get /projects',
  UpdateProject: 'patch /projects/{project_id}',
  CreateProjectKey: 'post /projects/{project_id}/keys',
  ListApprovals: 'get /approvals',
  QuoteBatch: 'post /batches/quote',
  CreateBatch: 'post /projects/{project_id}/tasks',
  ListBatches: 'get /batches',
  RetryBatch: 'post /batches/{batch_id}/retry',
  ListDisputeGroups: 'get /dispute-groups',
  AddGroupStatement: 'post /dispute-groups/{batch_id}/statements',
  ConcedeGroup: 'post /dispute-groups/{batch_id}/concede',
  ResolveGroup: 'post /dispute-groups/{batch_id}/resolve',
  ListWallets: 'get /wallets',
  ListSettlements: 'get /settlements',
  ResolveDispute: 'post /settlements/{settlement_id}/resolve',
  CreateRefund: 'post /settlements/{settlement_id}/refunds',
  ListRefunds: 'get /refunds',
  CreateSubscription: 'post /agents/{agent_id}/subscriptions',
  ListSubscriptions: 'get /subscriptions',
  CreateWebhook: 'post /webhooks',
  ListWebhooks: 'get /webhooks',
  CreateKey: 'post /keys',
  ListKeys: 'get /keys',
  UpdateKey: 'patch /keys/{key_id}',
  RotateKey: 'post /keys/{key_id}/rotate',
  ListTenants: 'get /tenants',
  CreditTenant: 'post /tenants/{tenant_id}/credits',
  DebitTenant: 'post /tenants/{tenant_id}/debits',
};

/** No route answers with these as JSON, so the document lacks them. */
const UNLISTED = { BatchResult, ReceiptClaims, WebhookEvent };

const CALL_OPTIONS: Schema = {
  type: 'object',
  properties: {
    idempotency_key: {
      type: ['string', 'null'],
      description: 'Every POST gets a fresh key. Give your own to stay safe across a restart; None sends none.',
    },
    max_retries: { type: 'integer' },
  },
};

const TIME_FIELD = /^(deadline|from|to|\w+_at|created_(after|before))$/;

const { paths, components } = JSON.parse(JSON.stringify(openApiDocument(ROUTES))) as {
  paths: Record<string, Record<string, Operation>>;
  components: { schemas: Schemas };
};

const nameIn = (reference: string): string => reference.split('/').at(-1)!;
const referenceTo = (name: string): Schema => ({ $ref: `#/$defs/${name}` });
const resolved = (schema: Schema): Schema => (schema.$ref ? components.schemas[nameIn(schema.$ref)]! : schema);
const pascalCase = (field: string): string => field.replace(/(?:^|[^a-z\d]+)(.)/gi, (_, first) => first.toUpperCase());
const shapeOf = (schema: unknown): string =>
  JSON.stringify(schema, (key, value) => (key === 'description' && typeof value === 'string' ? undefined : value));

function isNullable({ type, anyOf = [] }: Schema): boolean {
  return [type].flat().includes('null') || anyOf.some(isNullable);
}

/** A time is a string in the document, and the SDK also takes a `datetime`. */
function withDatetime(field: string, schema: Schema): Schema {
  const isCount = schema.anyOf?.some(({ type }) => type === 'integer');
  return TIME_FIELD.test(field) && !isCount ? { anyOf: [{ type: 'string', format: 'date-time' }, schema] } : schema;
}

/** The classes of one Python module. They keep types and descriptions, and leave limits for the hub to check. */
class Classes {
  readonly $defs: Schemas = {};
  readonly #side: 'answers' | 'requests';
  readonly #nested = new Map<string, string>();

  constructor(side: 'answers' | 'requests') {
    this.#side = side;
  }

  /** An object's fields. In an answer one that can be null may be missing, as it is from an older hub. */
  fieldsOf({ properties = {}, required = [], description }: Schema, owner: string): Schema {
    const spell = this.#side === 'requests' ? withDatetime : (_field: string, schema: Schema) => schema;
    const fields = Object.entries(properties).map(([field, schema]): [string, Schema] => [
      field,
      { ...this.#typeOf(spell(field, schema), owner + pascalCase(field)), description: schema.description },
    ]);
    const needed = required.filter((field) => this.#side === 'requests' || !isNullable(properties[field]!));
    return { type: 'object', description, properties: Object.fromEntries(fields), required: needed };
  }

  #typeOf(schema: Schema, name: string): Schema {
    const { $ref, type, items, additionalProperties: values } = schema;
    const isAnswer = this.#side === 'answers';
    const choices = schema.anyOf ?? schema.oneOf ?? (Array.isArray(type) && type.map((one) => ({ type: one })));
    const literals = schema.enum ?? (schema.const === undefined ? undefined : [schema.const]);
    if ($ref) return isAnswer ? referenceTo(nameIn($ref)) : this.#typeOf(resolved(schema), nameIn($ref));
    if (choices) {
      const isAmount = !isAnswer && ['string', 'number'].every((one) => choices.some((choice) => choice.type === one));
      const anyOf = choices.map((choice) => this.#typeOf(choice, name));
      return { anyOf: isAmount ? [...anyOf, { type: 'string', customTypePath: 'decimal.Decimal' }] : anyOf };
    }
    // A later hub may add a value.
    if (literals) return isAnswer ? { anyOf: [{ type, enum: literals }, { type }] } : { type, enum: literals };
    if (schema.properties) return this.#nest(this.fieldsOf({ ...schema, description: undefined }, name), name);
    if (items) return { type, items: this.#typeOf(items, name.replace(/ies$/, 'y').replace(/s$/, '')) };
    if (typeof values === 'object') return { type, additionalProperties: this.#typeOf(values, name) };
    return schema.format === 'date-time' ? { type, customTypePath: 'datetime.datetime' } : { type };
  }

  /** An object with no name is named for the first field that holds one like it. */
  #nest(schema: Schema, wanted: string): Schema {
    let name = this.#nested.get(shapeOf(schema));
    if (name) return referenceTo(name);
    const isTaken = (one: string): boolean => one in this.$defs || (this.#side === 'answers' && one in ANSWERS);
    name = wanted;
    for (let count = 2; isTaken(name); count++) name = wanted + count;
    this.$defs[name] = schema;
    this.#nested.set(shapeOf(schema), name);
    return referenceTo(name);
  }
}

const ANSWERS: Schemas = Object.fromEntries([
  ...Object.entries(components.schemas).filter(
    ([name, { properties }]) => properties && !/^Rpc|(Input|Request)$/.test(name),
  ),
  ...Object.entries(UNLISTED).map(([name, { shape }]) => [name, z.toJSONSchema(z.object(shape))]),
]);

/** A model of a related name whose fields this one has too, such as `Agent` for `FoundAgent`. */
function baseOf(name: string): string | undefined {
  const own = ANSWERS[name]!.properties!;
  return Object.keys(ANSWERS).find((other) => {
    const fields = Object.entries(ANSWERS[other]!.properties!);
    const isRelated = name.includes(other) || other.includes(name);
    const isPart = fields.every(([field, schema]) => shapeOf(schema) === shapeOf(own[field]));
    return isRelated && isPart && fields.length < Object.keys(own).length;
  });
}

export function answerSchemas(): object {
  const classes = new Classes('answers');
  for (const name of Object.keys(ANSWERS).toSorted((a, b) => a.length - b.length || (a < b ? -1 : 1))) {
    const { properties = {}, required = [], description } = ANSWERS[name]!;
    const base = baseOf(name);
    const isOwn = (field: string): boolean => !base || !(field in ANSWERS[base]!.properties!);
    const added = Object.fromEntries(Object.entries(properties).filter(([field]) => isOwn(field)));
    const own = classes.fieldsOf({ properties: added, required: required.filter(isOwn), description }, name);
    classes.$defs[name] = base ? { allOf: [referenceTo(base), own], description } : own;
  }
  return { $defs: Object.fromEntries(Object.entries(classes.$defs).toSorted(([a], [b]) => (a < b ? -1 : 1))) };
}

function argumentsOf(route: string): Schema {
  const [method = '', path] = route.split(' ');
  const operation = paths[`/a2a/v1${path}`]?.[method];
  if (!operation) throw new Error(`The Python SDK calls ${route}, which the API does not have.`);
  const body = operation.requestBody?.content['application/json']?.schema;
  if (body) return resolved(body);
  const query = operation.parameters.filter((parameter) => parameter.in === 'query');
  const properties = Object.fromEntries(query.map(({ name, schema }) => [name, schema]));
  return { properties, required: query.flatMap(({ name, required }) => (required ? name : [])) };
}

export function requestSchemas(): object {
  const classes = new Classes('requests');
  classes.$defs.CallOptions = CALL_OPTIONS;
  for (const [name, route] of Object.entries(REQUESTS)) {
    const given = argumentsOf(route);
    const own = classes.fieldsOf({ ...given, description: undefined }, '');
    // `from` is one of Python's own words.
    const { from, ...others } = own.properties!;
    const properties = from ? { ...others, from_: from } : others;
    classes.$defs[name] = { allOf: [referenceTo('CallOptions'), { ...own, properties }] };
  }
  return { $defs: classes.$defs };
}
