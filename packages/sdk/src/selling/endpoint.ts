import type { IncomingMessage, ServerResponse } from 'node:http';
import { setTimeout as sleep } from 'node:timers/promises';
import { CALLER_HEADER } from '@a2a-hub/contracts/caller-token';
import { redoEnding } from '@a2a-hub/contracts/checks';
import { LIMITS } from '@a2a-hub/contracts/limits';
import type { Assignment } from '@a2a-hub/contracts/pull';
import type { Task } from '@a2a-hub/contracts/tasks';
import { API_PREFIX, Connection, path } from '../connection.ts';
import { VerificationError } from '../errors.ts';
import { verifySignature } from '../webhooks.ts';
import { type AgentHooks, type Handler, type Hired, type Outcome, Run } from './job.ts';

export interface EndpointOptions extends AgentHooks {
  /** The `signing_secret` from the agent's registration. */
  signingSecret: string;
  /** The card's `forward_headers`, which a job then has as its `credentials`. */
  forwardHeaders?: string[];
}

/** A listener for `node:http` or Express. Mount it before any body parser, since the signature covers the bytes. */
export interface Endpoint {
  (request: IncomingMessage, response: ServerResponse): void;
  /** Lets the tasks in hand finish for up to `graceMs`, and fails the rest, so that their requesters are refunded. */
  drain(graceMs: number): Promise<void>;
}

interface HubCall {
  id: string;
  method: string;
  params: Hired;
}

interface Taken {
  run: Run;
  result: Promise<Outcome | typeof WORKING>;
  finished: Promise<void>;
}

const WORKING = { status: 'working' } as const;
/** A handler that is done by then answers in the same exchange. A slower one calls back. */
const ANSWER_WITHIN_MS = 1000;
/** Finished tasks are remembered so that a repeated delivery does not run them again. */
const REMEMBERED = { tasks: 1000, characters: 32 * 2 ** 20 };
/** An input of the largest size, which can grow when it is written as JSON again, and the terms around it. */
const MAX_CALL_BYTES = 2 * LIMITS.bodyBytes;

async function bodyOf(request: IncomingMessage): Promise<Buffer | undefined> {
  const pieces: Buffer[] = [];
  let bytes = 0;
  for await (const piece of request.iterator({ destroyOnReturn: false }) as AsyncIterable<Buffer>) {
    bytes += piece.length;
    if (bytes > MAX_CALL_BYTES) return undefined;
    pieces.push(piece);
  }
  return Buffer.concat(pieces);
}

/** The hub that made a call. Its signature covers the address. */
function callerOf({ callback }: Assignment): Connection {
  const url = callback.url.slice(0, callback.url.lastIndexOf(`${API_PREFIX}/`));
  return new Connection({ url, apiKey: callback.token });
}

function taskOf(assignment: Assignment): Promise<Task> {
  return callerOf(assignment).request('GET', path`/tasks/${assignment.task_id}`);
}

function whoCalls({ headers }: IncomingMessage, forwarded: string[] = []): Pick<Hired, 'caller' | 'credentials'> {
  const given = forwarded.filter((name) => headers[name.toLowerCase()] !== undefined);
  const credentials = Object.fromEntries(given.map((name) => [name, String(headers[name.toLowerCase()])]));
  return { caller: String(headers[CALLER_HEADER] ?? ''), credentials };
}

/** A call that is repeated has the same token. A redo has another, and so runs the handler again. */
function tryOf({ task_id, callback }: Partial<Assignment>): string {
  return `${task_id} ${callback?.token}`;
}

/** A handler has the reason as its job's `redo`, so it gets the text as the requester wrote it. */
function requestersInput({ input, redo }: Hired): unknown {
  const ending = redo && redoEnding(redo);
  return ending && typeof input === 'string' && input.endsWith(ending) ? input.slice(0, -ending.length) : input;
}

/** Serves a handler as the `endpoint` of a hub card. */
export function createEndpoint<Input = unknown>(handler: Handler<Input>, options: EndpointOptions): Endpoint {
  const running = new Map<string, Taken>();
  const remembered = new Map<string, { result: object; characters: number }>();
  let rememberedCharacters = 0;
  const onError = options.onError ?? console.error;
  let draining = false;

  function remember(key: string, result: object): void {
    const characters = JSON.stringify(result).length;
    remembered.set(key, { result, characters });
    rememberedCharacters += characters;
    for (const [oldId, oldest] of remembered) {
      if (remembered.size <= REMEMBERED.tasks && rememberedCharacters <= REMEMBERED.characters) return;
      remembered.delete(oldId);
      rememberedCharacters -= oldest.characters;
    }
  }

  function start(assignment: Hired, conversation: Task['messages'] = []): Taken {
    const run = new Run(callerOf(assignment), assignment, conversation, options);
    const work = run.work(handler);
    const slow = Promise.race([run.spoke, sleep(ANSWER_WITHIN_MS, undefined, { ref: false })]);
    const result = Promise.race([slow, work]).then((outcome) => outcome ?? WORKING);
    const finished = (async () => {
      const [outcome, answered] = await Promise.all([work, result]);
      if (outcome && answered === WORKING) await run.deliver(outcome);
      running.delete(tryOf(assignment));
      remember(tryOf(assignment), outcome ?? WORKING);
    })();
    const taken = { run, result, finished };
    running.set(tryOf(assignment), taken);
    return taken;
  }

  /** A redo begins with the earlier tries' answers, so that none of them is taken for the answer to something new. */
  async function takeTask(params: Hired): Promise<object> {
    const earlier = params.redo && (await taskOf(params)).messages;
    return (
      running.get(tryOf(params))?.result ??
      remembered.get(tryOf(params))?.result ??
      start({ ...params, input: requestersInput(params) }, earlier).result
    );
  }

  /** Any copy may have asked the question, so answers are taken from the conversation, by a new run if need be. */
  async function takeAnswer(params: Hired): Promise<object> {
    const { input, messages } = await taskOf(params);
    const taken = running.get(tryOf(params));
    if (!taken) return remembered.get(tryOf(params))?.result ?? start({ ...params, input }, messages).result;
    Object.assign(taken.run.assignment.credentials, params.credentials);
    taken.run.catchUp(messages);
    return WORKING;
  }

  async function resultOf({ method, params }: HubCall): Promise<object | undefined> {
    if (method === 'agent/ping') return {};
    switch (method) {
      case 'tasks/send':
        return takeTask(params);
      case 'tasks/input':
        return remembered.get(tryOf(params))?.result ?? takeAnswer(params);
      case 'tasks/cancel':
        running.get(tryOf(params))?.run.stop('The task was canceled.');
        return {};
      default:
        return undefined;
    }
  }

  async function answer(request: IncomingMessage): Promise<[status: number, body: object]> {
    if (request.method !== 'POST') return [405, { message: 'This agent takes tasks from its A2A Hub, by POST.' }];
    const body = await bodyOf(request);
    if (!body) return [413, { message: 'The request is too large.' }];
    const call = verifySignature(body, request.headers, options.signingSecret) as HubCall;
    if (draining && call.method === 'tasks/send') return [503, { message: 'The agent is stopping.' }];
    const result = await resultOf({
      ...call,
      params: { ...call.params, ...whoCalls(request, options.forwardHeaders) },
    });
    const error = { code: -32_601, message: 'No such method.' };
    return [200, { jsonrpc: '2.0', id: call.id, ...(result ? { result } : { error }) }];
  }

  function listener(request: IncomingMessage, response: ServerResponse): void {
    void answer(request)
      .catch((error: unknown): [number, object] => {
        if (error instanceof VerificationError) return [401, { message: error.message }];
        onError(error);
        return [500, { message: 'The agent met an error of its own.' }];
      })
      .then(([status, body]) => {
        const headers = { 'content-type': 'application/json', ...(status === 413 && { connection: 'close' }) };
        response.writeHead(status, headers).end(JSON.stringify(body));
      });
  }

  async function drain(graceMs: number): Promise<void> {
    draining = true;
    // A run that waits for an answer needs no time: whichever process gets the answer resumes the task.
    const busy = (): Taken[] => [...running.values()].filter(({ run }) => !run.isAsking);
    const allFinished = Promise.all(busy().map(({ finished }) => finished));
    await Promise.race([allFinished, sleep(graceMs, undefined, { ref: false })]);
    const stopped = { status: 'failed', message: 'The agent was stopped before it had finished.' } as const;
    const told = Promise.all(busy().map(({ run }) => run.deliver(stopped)));
    await Promise.race([told, sleep(5000, undefined, { ref: false })]);
    for (const { run } of running.values()) run.stop(stopped.message);
  }

  return Object.assign(listener, { drain });
}
