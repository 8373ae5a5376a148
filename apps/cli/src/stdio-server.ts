/** An MCP server that speaks on its standard input and output, as the handler of tasks. */
import { setTimeout as sleep } from 'node:timers/promises';
import { isObject } from '@a2a-hub/a2a/cards/model';
import { isRepeatable } from '@a2a-hub/a2a/tools/card';
import {
  needsCurrentProtocol,
  type Question,
  questionIn,
  questionParts,
  type Response,
  responseTo,
} from '@a2a-hub/a2a/tools/mcp-questions';
import { errorWords, progressNotes, readToolResult } from '@a2a-hub/a2a/tools/mcp-results';
import { fromParts, textOf } from '@a2a-hub/contracts/content';
import { INEXACT_NUMBER } from '@a2a-hub/contracts/exact-numbers';
import { say } from '@a2a-hub/contracts/reasons';
import { createTurns, type Turns } from '@a2a-hub/core/platform/turns';
import type { Job } from '@a2a-hub/sdk/selling/job';
import {
  type CallToolResult,
  Client,
  type InputRequiredResult,
  ProtocolError,
  type Tool,
} from '@modelcontextprotocol/client';
import { StdioClientTransport } from '@modelcontextprotocol/client/stdio';
import { untilAborted, UsageError } from './exit.ts';
import { programEnvironment } from './program.ts';

/** One running copy of the server. It has one task at a time, since its questions do not say which call they are for. */
interface Copy {
  client: Client;
  job?: Job | undefined;
  isCurrent: boolean;
  ended: boolean;
}

/** The task's own signal ends a call. */
const LONGEST_TIMER_MS = 2 ** 31 - 1;
const PAUSE_MS = 250;
const NOT_REPEATED = 'An earlier call of the tool for this task may have had its effect, so it was not repeated.';

async function ask(job: Job, question: Question): Promise<Response> {
  for (let response: Response | string | undefined; ;) {
    if (typeof response === 'object') return response;
    response = responseTo(question, await job.ask(textOf(questionParts(question, response))));
  }
}

/** The client has parsed the result already, so a whole number of this size has lost its last digits. */
function holdsRoundedNumber(value: unknown): boolean {
  if (typeof value === 'number') return Math.abs(value) > Number.MAX_SAFE_INTEGER && Math.abs(value) < 1e21;
  return typeof value === 'object' && value !== null && Object.values(value).some(holdsRoundedNumber);
}

async function callTool(client: Client, name: string, job: Job): Promise<unknown> {
  const { input, signal } = job;
  if (!isObject(input)) return job.reject(say('arguments_expected').message);
  const onprogress = progressNotes((note) => void job.progress(note));
  const options = { signal, onprogress, timeout: LONGEST_TIMER_MS, allowInputRequired: true };
  for (let resumed = {}; ;) {
    const result: CallToolResult | InputRequiredResult = await client.callTool(
      { name, arguments: input, ...resumed },
      options,
    );
    if (result.resultType !== 'input_required') {
      if (result.isError) return job.fail(errorWords(result));
      if (holdsRoundedNumber(result.structuredContent)) return job.fail(INEXACT_NUMBER);
      return fromParts(readToolResult(result).output);
    }
    const { inputRequests = {}, requestState } = result as unknown as InputRequiredResult;
    const responses: [string, Response][] = [];
    for (const [key, { params }] of Object.entries(inputRequests)) {
      responses.push([key, await ask(job, questionIn(params) ?? job.fail(say('mcp_asks_too_much').message))]);
    }
    if (responses.length === 0) await sleep(PAUSE_MS, undefined, { signal });
    resumed = { requestState, ...(responses.length > 0 && { inputResponses: Object.fromEntries(responses) }) };
  }
}

export class StdioServer {
  readonly #command: string;
  readonly #args: string[];
  readonly #turns: Turns;
  readonly #stopping: AbortSignal;
  readonly #copies = new Set<Copy>();
  /** Most tools that ask can do so only in the older protocol, so the current one is for those that need it. */
  readonly #needCurrent = new Set<string>();
  #refusesOlder = false;

  /** At most `copies` work at once. A further one starts only while the others are busy. */
  constructor(command: string, args: string[], copies: number, stopping: AbortSignal) {
    this.#command = command;
    this.#args = args;
    this.#turns = createTurns({ total: copies, each: copies });
    this.#stopping = stopping;
  }

  async tools(): Promise<Tool[]> {
    try {
      const { client } = await this.#start(false).catch((error: unknown) => {
        if (!(error instanceof ProtocolError)) throw error;
        this.#refusesOlder = true;
        return this.#start(true);
      });
      return (await client.listTools()).tools;
    } catch (error) {
      throw new UsageError(`"${this.#command}" does not answer as an MCP server on stdio: ${(error as Error).message}`);
    }
  }

  async call(tool: Tool, job: Job): Promise<unknown> {
    const { name, annotations } = tool;
    if (job.taken_before && !isRepeatable(annotations)) return job.fail(NOT_REPEATED);
    const release = await this.#turns.take(name);
    const isCurrent = this.#refusesOlder || this.#needCurrent.has(name);
    let copy: Copy | undefined;
    try {
      job.signal.throwIfAborted();
      copy = [...this.#copies].find((each) => !each.job && each.isCurrent === isCurrent);
      if (copy) copy.job = job;
      else copy = await this.#start(isCurrent, job);
      return await callTool(copy.client, name, job);
    } catch (error) {
      // Ctrl-C reaches the server too. Its task is then given back, and has not failed.
      if (copy?.ended && (await sleep(PAUSE_MS, this.#stopping)).aborted) await untilAborted(job.signal);
      if (!(error instanceof ProtocolError)) throw error;
      if (isCurrent || !needsCurrentProtocol(error)) return job.fail(error.message);
    } finally {
      if (copy) copy.job = undefined;
      release();
    }
    this.#needCurrent.add(name);
    return this.call(tool, job);
  }

  async close(): Promise<void> {
    await Promise.all([...this.#copies].map(({ client }) => client.close()));
  }

  async #start(isCurrent: boolean, job?: Job): Promise<Copy> {
    const versionNegotiation = { mode: isCurrent ? 'auto' : 'legacy' } as const;
    const capabilities = { elicitation: { form: {} } };
    const client = new Client({ name: 'a2a-hub', version: '1.0.0' }, { capabilities, versionNegotiation });
    const copy: Copy = { client, job, isCurrent, ended: false };
    client.setRequestHandler('elicitation/create', async ({ params }) => {
      const question = questionIn(params);
      return question && copy.job ? ask(copy.job, question) : { action: 'cancel' };
    });
    await client.connect(
      new StdioClientTransport({ command: this.#command, args: this.#args, env: programEnvironment() }),
    );
    this.#copies.add(copy);
    // oxlint-disable-next-line unicorn/prefer-add-event-listener -- the client is no event target
    client.onclose = () => {
      copy.ended = true;
      this.#copies.delete(copy);
    };
    return copy;
  }
}
