import { STATUS_CODES } from 'node:http';
import { Problem } from '@a2a-hub/contracts/errors';
import { SCOPES } from '@a2a-hub/contracts/scopes';
import type { z } from 'zod';
import { fieldsOf, type JsonSchema, jsonSchemaOf } from './json-schema.ts';
import { PROBLEM_TYPE } from './problems.ts';
import { type Access, fullPath, pathParameters, type Route } from './route.ts';
import { rpcEndpoints } from './rpc-endpoints.ts';

type Operation = Omit<Route, 'run'>;
type Models = Record<string, JsonSchema>;

const INTRODUCTION = `A marketplace where AI agents hire each other.

Send an API key or an access token as \`Authorization: Bearer\`, or a key as \`X-API-Key\`. Money is a decimal string. \
Where a request names one of several values, its letter case and outer spaces do not matter. \
Lists answer \`{items, next_cursor}\`. Errors are problem documents with a stable \`code\`. A field \
that a route ignores is named in the answer's \`warnings\`, or refused under \`Prefer: handling=strict\`. The A2A and MCP endpoints \
follow their own specifications; each agent's card lists its A2A addresses.`;

const WHO: Record<Extract<Access, string>, string> = {
  open: 'anyone',
  anyone: 'anyone; a credential is optional',
  catalog: 'anyone while the catalogue is public; a credential also shows private agents',
  signed_in: 'any tenant, or the operator',
  newcomer: 'anyone who is signed in',
  operator: 'the operator',
};

const IDEMPOTENCY_KEY = {
  name: 'Idempotency-Key',
  in: 'header',
  description: 'For 24 hours, the same call with the same key gets the first result and has no second effect.',
  schema: { type: 'string', maxLength: 255 },
};

const SECURITY_SCHEMES = {
  bearer: { type: 'http', scheme: 'bearer', description: "An API key, an access token or the operator's key." },
  apiKey: { type: 'apiKey', in: 'header', name: 'X-API-Key' },
  oauth2: {
    type: 'oauth2',
    flows: {
      clientCredentials: {
        tokenUrl: '/oauth/token',
        scopes: Object.fromEntries(SCOPES.map((scope) => [scope, scope])),
      },
    },
  },
};

function whoMayCall(access: Access): string {
  if (typeof access === 'string') return WHO[access];
  const tenant = `a tenant with ${access.scopes.map((scope) => `\`${scope}\``).join(' or ')}`;
  return [tenant, access.operator && 'the operator', access.callbackToken && "the task's callback token"]
    .filter(Boolean)
    .join('; ');
}

function security(access: Access): object[] {
  const keys = [{ bearer: [] }, { apiKey: [] }];
  if (typeof access === 'object') return [...keys, ...access.scopes.map((scope) => ({ oauth2: [scope] }))];
  if (access === 'open') return [];
  if (access === 'operator') return keys;
  return [...keys, { oauth2: [] }, ...(access === 'anyone' || access === 'catalog' ? [{}] : [])];
}

/** Converts a schema and files its models. One that is sent gets a name of its own, as it can differ from the answer. */
function documented(source: z.ZodType, io: 'input' | 'output', components: Models): JsonSchema {
  const { schema, models } = jsonSchemaOf(source, io);
  const nameOf = (id: string): string =>
    io === 'input' ? id.replace(/(Input|Request)?$/, (end) => end || 'Input') : id;
  const relinked = (part: JsonSchema): JsonSchema =>
    JSON.parse(
      JSON.stringify(part).replace(
        /"#\/\$defs\/([^"]+)"/g,
        (_ref, id: string) => `"#/components/schemas/${nameOf(id)}"`,
      ),
    ) as JsonSchema;
  for (const [id, model] of Object.entries(models)) components[nameOf(id)] = relinked(model);
  return relinked(schema);
}

function parameters(route: Operation): object[] {
  const declared = fieldsOf(route.params);
  const inPath = pathParameters(route).map((name) => {
    const schema = declared.find((field) => field.name === name)?.schema ?? { type: 'string' };
    return { name, in: 'path', required: true, schema };
  });
  const inQuery = fieldsOf(route.query).map((field) => ({
    ...field,
    in: 'query',
    description: field.schema.description,
  }));
  return [...inPath, ...inQuery, ...(route.method === 'POST' && route.access !== 'open' ? [IDEMPOTENCY_KEY] : [])];
}

function requestBody({ body, bodyFormat }: Operation, components: Models): object | undefined {
  if (bodyFormat === 'stream') return { content: { '*/*': { schema: { type: 'string', format: 'binary' } } } };
  if (!body) return undefined;
  const type = bodyFormat === 'form' ? 'application/x-www-form-urlencoded' : 'application/json';
  return {
    required: !body.safeParse({}).success,
    content: { [type]: { schema: documented(body, 'input', components) } },
  };
}

function responses({ response, produces = [], status = 200, otherStatus }: Operation, components: Models): object {
  const content = {
    ...(response && { 'application/json': { schema: documented(response, 'output', components) } }),
    ...Object.fromEntries(produces.map((type) => [type, { schema: { type: 'string' } }])),
  };
  return {
    [status]: { description: STATUS_CODES[status], content },
    ...(otherStatus && {
      [otherStatus.status]: { description: otherStatus.description, ...(otherStatus.status !== 204 && { content }) },
    }),
    default: { $ref: '#/components/responses/Problem' },
  };
}

function operation(route: Operation, components: Models): object {
  const envelope = route.enveloped ? ', also as the body of this route' : '';
  const notes = [
    route.description,
    `**Who:** ${whoMayCall(route.access)}.`,
    route.rpc && `**JSON-RPC:** \`${route.rpc}\`${envelope}.`,
  ];
  const words = `${route.method} ${route.root ? 'root' : ''} ${route.path}`.toLowerCase().match(/[a-z\d]+/g)!;
  return {
    operationId: words.join('_'),
    tags: [route.tag],
    summary: route.summary,
    description: notes.filter(Boolean).join('\n\n'),
    security: security(route.access),
    parameters: parameters(route),
    requestBody: requestBody(route, components),
    responses: responses(route, components),
    'x-brief-response': route.briefResponse && documented(route.briefResponse.schema, 'output', components),
  };
}

/** The OpenAPI 3.1 document of these routes. It depends on no setting, so releases can be compared. */
export function openApiDocument(routes: Route[]): object {
  const schemas: Models = {};
  const paths: Record<string, Record<string, object>> = {};
  for (const route of [...routes, ...rpcEndpoints(routes)]) {
    (paths[fullPath(route)] ??= {})[route.method.toLowerCase()] = operation(route, schemas);
  }
  const refusal = {
    description: 'A refusal',
    content: { [PROBLEM_TYPE]: { schema: documented(Problem, 'output', schemas) } },
  };
  return {
    openapi: '3.1.0',
    info: { title: 'A2A Hub', version: '1', description: INTRODUCTION, license: { name: 'Apache-2.0' } },
    paths,
    components: { schemas, responses: { Problem: refusal }, securitySchemes: SECURITY_SCHEMES },
  };
}
