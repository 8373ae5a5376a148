import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { createServer, type IncomingHttpHeaders, type ServerResponse } from 'node:http';
import type { AddressInfo } from 'node:net';
import { text } from 'node:stream/consumers';

export interface RecordedRequest {
  httpMethod: string;
  path: string;
  headers: IncomingHttpHeaders;
  text: string;
  /** The body, when it is JSON. */
  body: any;
}

/** Waits until `find` gives something. */
async function until<Found>(find: () => Found | undefined, what: string): Promise<Found> {
  for (const end = Date.now() + 30_000; Date.now() < end;) {
    const found = find();
    if (found !== undefined) return found;
    await new Promise((resolve) => setTimeout(resolve, 10));
  }
  throw new Error(`${what} never came`);
}

function jsonOrUndefined(source: string) {
  try {
    return JSON.parse(source);
  } catch {
    return undefined;
  }
}

/** A server on loopback that records its requests: a webhook receiver, a token server, a broken agent. */
export async function startListener(
  respond: (request: RecordedRequest, response: ServerResponse) => unknown = (_request, response) => response.end(),
) {
  const requests: RecordedRequest[] = [];
  const server = createServer((incoming, response) => {
    text(incoming)
      .then((source) => {
        const { method: httpMethod = '', url: path = '', headers } = incoming;
        const request = { httpMethod, path, headers, text: source, body: jsonOrUndefined(source) };
        requests.push(request);
        return respond(request, response);
      })
      .catch((error: Error) => response.destroy(error));
  });
  // A busy test process would close an idle connection late, just as the hub sends on it.
  server.keepAliveTimeout = 0;
  await once(server.listen(0, '127.0.0.1'), 'listening');
  return {
    url: `http://127.0.0.1:${(server.address() as AddressInfo).port}`,
    requests,
    /** The first request that matches, once it has come. */
    received: (matches: (request: RecordedRequest) => unknown = () => true) =>
      until(() => requests.find(matches), 'the request'),
    async close() {
      server.close().closeAllConnections();
      await once(server, 'close');
    },
  };
}

export interface AgentCall extends RecordedRequest {
  method: 'tasks/send' | 'tasks/input' | 'tasks/cancel';
  params: any;
  /** Posts to the task's `/complete`, `/progress` or `/fail` with the callback token. */
  callBack(action: 'complete' | 'progress' | 'fail', body: unknown): Promise<{ status: number; body: any }>;
}

/** Returns the JSON-RPC `result`; or returns nothing, and writes to `response` itself or leaves the call hanging. */
export type Script = (call: AgentCall, response: ServerResponse) => unknown;

export const echo: Script = ({ params }) => ({ status: 'completed', output: params.input });
export const working: Script = () => ({ status: 'working' });
export const hang: Script = () => undefined;
export const httpReply =
  (status: number, body = '', headers: Record<string, string> = {}): Script =>
  (_call, response) =>
    void response.writeHead(status, headers).end(body);

/** Plays one script for each call, and the last from then on. */
export function inTurn(...scripts: Script[]): Script {
  let turn = 0;
  return (call, response) => scripts[Math.min(turn++, scripts.length - 1)]!(call, response);
}

export function toAgentCall(request: RecordedRequest): AgentCall {
  const { method, params } = request.body;
  return {
    ...request,
    method,
    params,
    async callBack(action, body) {
      const response = await fetch(params.callback.url.replace(/complete$/, action), {
        method: 'POST',
        headers: { authorization: `Bearer ${params.callback.token}`, 'content-type': 'application/json' },
        body: JSON.stringify(body),
      });
      return { status: response.status, body: await response.json() };
    },
  };
}

/**
 * A hub-card agent on loopback. The script, which can be replaced at any time, answers `tasks/send` and
 * `tasks/input`. `tasks/cancel` is recorded and acknowledged; a health check is answered and not recorded.
 */
export async function startAgent(script: Script = echo) {
  const calls: AgentCall[] = [];
  const listener = await startListener(async (request, response) => {
    if (!request.body?.params?.task_id) return response.end();
    const call = toAgentCall(request);
    calls.push(call);
    const result = call.method === 'tasks/cancel' ? {} : await agent.script(call, response);
    if (result === undefined || response.headersSent) return;
    response.setHeader('content-type', 'application/json');
    response.end(JSON.stringify({ jsonrpc: '2.0', id: request.body.id, result }));
  });
  const url = `${listener.url}/rpc`;
  const agent = {
    url,
    script,
    calls,
    close: () => listener.close(),
    /** The first call of that method about the task, once it has come. */
    callFor: (taskId: string, method: AgentCall['method'] = 'tasks/send') =>
      until(() => calls.find((call) => call.params.task_id === taskId && call.method === method), method),
    /** A card for `POST /agents`: a unique name, the skill `echo`, any input and output, 0.10 USD a task. */
    card: (overrides: Record<string, unknown> = {}) => ({
      agent_name: `agent-${randomUUID().slice(0, 13)}`,
      description: { en: 'Answers as its test tells it to.' },
      skills: ['echo'],
      endpoint: url,
      auth: { type: 'none' },
      input_schema: {},
      output_schema: {},
      pricing: { model: 'per_task', rate: '0.10', currency: 'USD' },
      ...overrides,
    }),
  };
  return agent;
}

export type TestAgent = Awaited<ReturnType<typeof startAgent>>;
