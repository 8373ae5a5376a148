import { encoded, type OperationPlan, type Target, targetOf } from '@a2a-hub/a2a/tools/http-target';
import { say } from '@a2a-hub/contracts/reasons';
import { addressesOf, type Contact } from '../../agents/index.ts';
import { openCall, type OpenReply } from '../../platform/http.ts';
import type { Hub } from '../../platform/hub.ts';
import { sha256Hex } from '../../platform/json.ts';
import { threadTurnFor } from '../../platform/thread-turns.ts';
import { failureReason } from '../../tasks/index.ts';
import { type AgentFault, isSuccess, lastingFault, statusFault } from '../agent-fault.ts';
import type { Probe, Report, ToolConnector } from '../connector.ts';
import { authHeaders, callAgent } from '../credentials.ts';
import { orDown, PROBE_TIMEOUT_MS } from '../ping.ts';
import {
  argumentsIn,
  delivery,
  nothingToFollow,
  type ToolCall,
  toolStep,
  turnsAway,
  wasNeverSent,
} from '../tool-calls.ts';
import { outputPart, requestBody } from './bodies.ts';
import { describeOperations } from './describe.ts';

const REFUSAL_BYTES = 64 * 1024;
/** These have a meaning of their own for an attempt. */
const KNOWN_REFUSALS = [401, 403, 413, 429];

/** An API key for which the owner named no header goes where the document says. Gives the credentials that are left. */
function placeKey(auth: Contact['auth'], { key }: OperationPlan, target: Target): Contact['auth'] {
  if (!key || auth.type !== 'api_key' || auth.header) return auth;
  if (key.in === 'header') return { ...auth, header: key.name };
  (key.in === 'query' ? target.query : target.cookies).push(`${encoded(key.name)}=${encoded(auth.credentials)}`);
  return { ...auth, type: 'none' };
}

function urlOf(endpoint: string, { path, query }: Target): URL {
  const url = new URL(endpoint);
  url.pathname = url.pathname.replace(/\/$/, '') + path;
  url.search = [url.search.slice(1), ...query].filter(Boolean).join('&');
  return url;
}

/** The requester reads why the service refused its input, without the owner's secrets if the service quotes them. */
async function faultIn({ hub, auth }: ToolCall, reply: OpenReply): Promise<AgentFault> {
  if (!turnsAway(reply) || KNOWN_REFUSALS.includes(reply.status)) {
    void reply.discard();
    return statusFault(reply, hub.clock.now());
  }
  const secrets = [...(auth.type === 'api_key' ? [auth.credentials] : []), ...Object.values(auth.headers ?? {})];
  const text = secrets
    .flatMap((secret) => [secret, encoded(secret)])
    .reduce(
      (rest, secret) => rest.replaceAll(secret, '[secret]'),
      String(await reply.read(REFUSAL_BYTES).catch(() => '')),
    );
  const words = failureReason(/^\s*</.test(text) ? null : text, say('no_reason_given'));
  return lastingFault('agent_failed', say('operation_refused', { http: reply.status, words }));
}

async function* send(call: ToolCall): AsyncGenerator<Report> {
  const { hub, assignment, tool, signal, timeoutMs } = call;
  if (tool.kind !== 'openapi') throw new Error(`version ${call.version.id} is not of an operation`);
  const { plan } = tool;
  const input = argumentsIn(assignment.message.parts);
  const target = targetOf(plan, input);
  const auth = placeKey(call.auth, plan, target);
  const body = plan.bodyType && input.body !== undefined ? await requestBody(plan.bodyType, input.body) : undefined;
  const headers = {
    ...target.headers,
    accept: plan.accept,
    ...(body && { 'content-type': body.type }),
    ...(target.cookies.length > 0 && { cookie: target.cookies.join('; ') }),
    ...(plan.idempotencyHeader && { [plan.idempotencyHeader]: sha256Hex(call.id).slice(0, 32) }),
  };
  // A token server that fails does so here, before the call counts as made.
  await authHeaders(hub, auth);
  await call.begin({ hasIdempotencyKey: Boolean(plan.idempotencyHeader) });
  const request = { method: plan.method, headers, body: body?.content, signal, timeoutMs };
  const reply = await callAgent(hub, auth, urlOf(tool.endpoint, target), request).catch((error: unknown) => {
    if (wasNeverSent(error)) call.turnedAway();
    throw error;
  });
  if (turnsAway(reply)) call.turnedAway();
  if (!isSuccess(reply)) throw await faultIn(call, reply);
  if (plan.method === 'HEAD') {
    void reply.discard();
    return yield* delivery([{ data: null }]);
  }
  const content = await reply.read();
  await threadTurnFor(reply.party, content.length);
  yield* delivery([outputPart({ ...reply, body: content })]);
}

/** No operation is called. A server that answers a HEAD at its base address, even with a refusal, is alive. */
async function askForHead(hub: Hub, url: string): Promise<Probe> {
  const reply = await openCall(hub, url, { method: 'HEAD', timeoutMs: PROBE_TIMEOUT_MS });
  void reply.discard();
  const { status: http } = reply;
  const verdict = http < 500 || http === 501 ? 'alive' : http === 500 ? 'erring' : 'down';
  return { verdict, detail: say('url_answered', { url, http }) };
}

export const openapiConnector: ToolConnector = {
  describe: describeOperations,
  send: toolStep(send),
  /** An operation asks no questions. */
  answer: nothingToFollow,
  follow: nothingToFollow,
  probe(hub, { version }) {
    const [url = ''] = addressesOf(version.connection);
    return orDown(url, askForHead(hub, url));
  },
  /** HTTP has no way to say so but to hang up, which the worker that makes the call does. */
  cancel: () => Promise.resolve(true),
};
