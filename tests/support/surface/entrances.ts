/** Every way into the hub, read from its own tables, behind one interface. */
import { type Access, API_PREFIX, fullPath, type Route } from '../../../apps/api/src/http/route.ts';
import { ROUTES } from '../../../apps/api/src/routes/table.ts';
import { ERROR_STATUS, type ErrorCode } from '@a2a-hub/contracts/errors';
import { type Extras, type Fields, jsonSampler, sampler } from './samples.ts';

export type HeaderValues = Record<string, string>;

export interface Answer {
  /** The HTTP status, or the one that the binding's own error stands for. */
  status: number;
  /** The body. Of a stream that stays open, its start. */
  text: string;
}

export interface Entrance {
  name: string;
  /** Set for REST, whose request is `{params, query, body}`. */
  route?: Route;
  access: Access;
  writes: boolean;
  sample(values: Fields, extras: Extras): Fields;
  call(headers: HeaderValues, request: Fields): Promise<Answer>;
}

export const bearer = (credential: string): HeaderValues => ({ authorization: `Bearer ${credential}` });

const HANG_MS = 20_000;

export async function exchange(url: string, method: string, headers: HeaderValues, body?: string): Promise<Answer> {
  const typed = { ...(body !== undefined && { 'content-type': 'application/json' }), ...headers };
  const signal = AbortSignal.timeout(HANG_MS);
  const response = await fetch(url, { method, headers: typed, body, signal, redirect: 'manual' });
  const staysOpen = response.headers.get('content-type') === 'text/event-stream' && !url.endsWith('/mcp');
  if (!staysOpen) return { status: response.status, text: await response.text() };
  const reader = response.body!.getReader();
  // A stream that resumes at its end has nothing to say yet.
  const quiet = setTimeout(() => void reader.cancel(), 200);
  const { value = [] } = await reader.read();
  clearTimeout(quiet);
  await reader.cancel();
  return { status: response.status, text: Buffer.from(value).toString() };
}

/** As `encodeURIComponent`, but half a surrogate pair goes as the three bytes that a careless client sends. */
export function escaped(value: unknown): string {
  const text = typeof value === 'string' ? value : (JSON.stringify(value) ?? '');
  return Array.from(text, (character) => (character.isWellFormed() ? encodeURIComponent(character) : '%ED%A0%80')).join(
    '',
  );
}

export function queryString(query: Fields): string {
  const pairs = Object.entries(query).flatMap(([name, value]) =>
    [value].flat().map((each) => `${escaped(name)}=${escaped(each)}`),
  );
  return pairs.length > 0 ? `?${pairs.join('&')}` : '';
}

function restEntrance(url: string, route: Route): Entrance {
  const [params, query, body] = [sampler(route.params), sampler(route.query), sampler(route.body)];
  return {
    name: `${route.method} ${fullPath(route)}`,
    route,
    access: route.access,
    writes: route.method !== 'GET',
    sample: (values, extras) => ({
      params: params(values, 'all'),
      query: query(values, extras),
      ...(route.body && { body: body(values, extras) }),
    }),
    call(headers, request) {
      const path = fullPath(route).replace(/\{(\w+)\}/g, (_whole, name) => escaped(request.params?.[name]));
      return exchange(
        url + path + queryString(request.query ?? {}),
        route.method,
        headers,
        JSON.stringify(request.body),
      );
    },
  };
}

export const envelope = (method: string, params: unknown) => JSON.stringify({ jsonrpc: '2.0', id: 1, method, params });

/** A method is served at `/rpc`, at an agent's own `/rpc`, and for some inside the body of their REST route. */
function rpcEntrances(url: string, rest: Entrance): Entrance[] {
  const { rpc, enveloped, path } = rest.route!;
  if (!rpc) return [];
  return ['/rpc', '/agents/{agent_id}/rpc', ...(enveloped ? [path] : [])].map((address) => ({
    name: `${rpc} at ${address}`,
    access: rest.access,
    writes: rest.writes,
    sample(values, extras) {
      const fields = Object.assign({}, ...Object.values(rest.sample(values, extras)));
      return address.includes('agent_id') && rpc === 'tasks/send' ? { ...fields, agent_id: values.agent_id } : fields;
    },
    call(headers, request) {
      const filled = address.replace(/\{(\w+)\}/, (_whole, name) => escaped(request[name] ?? 'agt_any'));
      return exchange(url + API_PREFIX + filled, 'POST', headers, envelope(rpc, request));
    },
  }));
}

async function callMcp(url: string, headers: HeaderValues, method: string, params: unknown) {
  const accepting = { accept: 'application/json, text/event-stream', 'mcp-protocol-version': '2025-11-25', ...headers };
  const answer = await exchange(`${url}/mcp`, 'POST', accepting, envelope(method, params));
  if (answer.status !== 200) return { ...answer, result: undefined };
  const { result, error } = JSON.parse(/^data: (.+)$/m.exec(answer.text)?.[1] ?? answer.text);
  const code: ErrorCode = result?.structuredContent?.code ?? 'validation_failed';
  const status = error ? (error.code === -32_603 ? 500 : 400) : result.isError ? ERROR_STATUS[code] : 200;
  return { status, text: answer.text, result };
}

async function mcpEntrances(url: string, credential: string): Promise<Entrance[]> {
  const { result } = await callMcp(url, bearer(credential), 'tools/list', {});
  return result.tools.map(({ name, inputSchema, annotations }: Fields): Entrance => {
    const writes = !annotations.readOnlyHint;
    const catalogue = ['search_agents', 'get_agent'].includes(name);
    return {
      name: `MCP ${name}`,
      access: catalogue
        ? 'signed_in'
        : {
            scopes:
              name === 'decide_approval'
                ? ['billing']
                : writes
                  ? ['tasks:send']
                  : ['read', 'tasks:send', 'tasks:execute', 'billing'],
            operator: !writes || name === 'cancel_task',
          },
      writes,
      sample: jsonSampler(inputSchema),
      call: (headers, request) => callMcp(url, headers, 'tools/call', { name, arguments: request }),
    };
  });
}

/** REST, JSON-RPC and MCP. The credential only lists the tools. */
export async function hubEntrances(url: string, credential: string): Promise<Entrance[]> {
  const rest = ROUTES.map((route) => restEntrance(url, route));
  return [
    ...rest,
    ...rest.flatMap((entrance) => rpcEntrances(url, entrance)),
    ...(await mcpEntrances(url, credential)),
  ];
}
