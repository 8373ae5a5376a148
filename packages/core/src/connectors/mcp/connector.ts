import { EventEmitter, on } from 'node:events';
import { setTimeout as sleep } from 'node:timers/promises';
import { isObject, type JsonObject } from '@a2a-hub/a2a/cards/model';
import type { Question, Response } from '@a2a-hub/a2a/tools/mcp-questions';
import { errorWords, progressNotes, readToolResult } from '@a2a-hub/a2a/tools/mcp-results';
import { LIMITS } from '@a2a-hub/contracts/limits';
import { saidOf, say } from '@a2a-hub/contracts/reasons';
import type { CallToolResult, InputRequiredResult } from '@modelcontextprotocol/client';
import { type Contact, toolOf } from '../../agents/index.ts';
import { HubError } from '../../platform/errors.ts';
import type { Hub } from '../../platform/hub.ts';
import { addressedParts, failureReason, loadMessage, loadState, REQUEST_SEQ } from '../../tasks/index.ts';
import type { Probe, Report, ToolConnector } from '../connector.ts';
import { argumentsIn, delivery, nothingToFollow, outcomeUnknown, type ToolCall, toolStep } from '../tool-calls.ts';
import { describeTools, toolsAt } from './describe.ts';
import { answeredPause, askAndPause, askAndWait, forgetPause, type Pause, pauseOf } from './questions.ts';
import { type CallResult, Session } from './session.ts';

/** What happens during a call, in its order. */
type News =
  | { note: string }
  | { question: Question; withdrawn: AbortSignal; respond: (response: Response) => void }
  | { ended: true };

/** The pause before calling again a server that asked nothing, and only wants to go on. */
const ROUND_PAUSE_MS = 500;

function asksForInput(result: CallResult): result is InputRequiredResult {
  return result.resultType === 'input_required';
}

function outcomeOf(result: CallToolResult): Report[] {
  if (result.isError) {
    return [{ kind: 'failed', code: 'agent_failed', reason: failureReason(errorWords(result), say('agent_failed')) }];
  }
  const { output, beside } = readToolResult(result);
  return delivery(output, beside);
}

/** One request, with the progress and the questions that come before its result. */
async function* round(
  call: ToolCall,
  news: EventEmitter,
  request: () => Promise<CallResult>,
): AsyncGenerator<Report, CallResult> {
  const heard = on(news, 'news') as AsyncIterable<[News]>;
  const ended = new AbortController();
  const result = request().finally(() => {
    ended.abort();
    news.emit('news', { ended: true });
  });
  result.catch(() => {});
  for await (const [item] of heard) {
    if ('ended' in item) break;
    if ('note' in item) yield { kind: 'progress', message: { parts: [{ text: item.note }] } };
    else if (!ended.signal.aborted && !item.withdrawn.aborted)
      item.respond(yield* askAndWait(call, item.question, AbortSignal.any([ended.signal, item.withdrawn])));
  }
  return await result;
}

/** `answered` is the pause that the call goes on from. `again` repeats in the current protocol a call that needs it. */
async function* callTool(
  call: ToolCall,
  input: JsonObject,
  { answered, again = false }: { answered?: Pause | null; again?: boolean } = {},
): AsyncGenerator<Report> {
  const { hub, assignment, tool, auth, signal, timeoutMs, version } = call;
  const news = new EventEmitter();
  const onProgress = progressNotes((note) => news.emit('news', { note }));
  const older = tool.kind === 'mcp' && tool.keepsSessions && !answered && !again;
  const session = new Session(hub, {
    url: tool.endpoint,
    older,
    auth,
    signal,
    timeoutMs,
    maxBytes: LIMITS.contentBytesPerTask,
    onQuestion: (question, withdrawn) => new Promise((respond) => news.emit('news', { question, withdrawn, respond })),
  });
  // The schema tells the client which arguments the server also wants as headers.
  const inputSchema = { ...(isObject(version.inputSchema) && version.inputSchema), type: 'object' } as const;
  let begun = false;
  try {
    await session.open();
    if (!again) await call.begin();
    begun = !again;
    for (let pause = answered; ; await sleep(ROUND_PAUSE_MS, undefined, { signal })) {
      const { responses = {}, requestState } = pause ?? {};
      const inputResponses = Object.keys(responses).length > 0 ? responses : undefined;
      const params = { arguments: input, inputResponses, requestState };
      const result = yield* round(call, news, () =>
        session.callTool({ name: tool.name, inputSchema }, params, onProgress),
      );
      if (!asksForInput(result)) {
        if (answered) await forgetPause(hub, assignment);
        return yield* outcomeOf(result);
      }
      pause = pauseOf(assignment, result);
      if (pause.open.length > 0) return yield await askAndPause(call, pause);
    }
  } catch (error) {
    if (begun && session.wire.callsTaken === 0) call.turnedAway();
    if (!older || !session.needsCurrent) throw error;
  } finally {
    session.close();
  }
  yield* callTool(call, input, { again: true });
}

async function* answer(call: ToolCall): AsyncGenerator<Report> {
  const pause = await answeredPause(call);
  if (pause && pause.open.length > 0) return yield await askAndPause(call, pause);
  // An older server's question ended with the call that it was asked in.
  if (!pause && !call.tool.repeatable) throw outcomeUnknown();
  const { hub, assignment } = call;
  const [state, request] = await Promise.all([
    loadState(hub, assignment.taskId),
    loadMessage(hub, assignment.taskId, REQUEST_SEQ),
  ]);
  const parts = state && request ? addressedParts(hub, state.task, request.parts) : [];
  yield* callTool(call, argumentsIn(parts), { answered: pause });
}

/** The server is alive for this agent while it lists the tool. */
async function probe(hub: Hub, { version, auth }: Contact): Promise<Probe> {
  const { endpoint: url, name } = toolOf(version.connection)!;
  try {
    const isOffered = (await toolsAt(hub, url, auth)).tools.some((tool) => tool.name === name);
    if (isOffered) return { verdict: 'alive', detail: say('mcp_tool_present', { url, name }) };
    return { verdict: 'down', detail: say('at_address', { url, cause: say('tool_unknown', { name }) }) };
  } catch (error) {
    if (!(error instanceof HubError)) throw error;
    return { verdict: 'down', detail: saidOf(error.members.errors?.[0] ?? error) };
  }
}

export const mcpConnector: ToolConnector = {
  describe: describeTools,
  send: toolStep((call) => callTool(call, argumentsIn(call.assignment.message.parts))),
  answer: toolStep(answer),
  follow: nothingToFollow,
  probe,
  /** A call that is open is canceled by the worker that makes it, when its lease ends. */
  async cancel(hub, assignment) {
    await forgetPause(hub, assignment);
    return true;
  },
};
