/** One conversation with an MCP server, in whichever version of the protocol it speaks. No two tasks share one. */
import { setTimeout as sleep } from 'node:timers/promises';
import { needsCurrentProtocol, type Question, questionIn, type Response } from '@a2a-hub/a2a/tools/mcp-questions';
import { say } from '@a2a-hub/contracts/reasons';
import type * as Mcp from '@modelcontextprotocol/client';
import { SECOND_MS } from '../../platform/clock.ts';
import { CallFailure } from '../../platform/http.ts';
import type { Hub } from '../../platform/hub.ts';
import { failureReason } from '../../tasks/index.ts';
import { AgentFault, invalidReply, lastingFault, statusFault } from '../agent-fault.ts';
import { Wire, type WireTerms } from './wire.ts';

interface SessionTerms extends Omit<WireTerms, 'listens'> {
  url: string;
  /** Tries the older protocol first, where the default is the current one. */
  older?: boolean;
  signal?: AbortSignal;
  /** Answers an older server, which asks while its call stays open. The signal fires when it no longer waits. */
  onQuestion?: (question: Question, withdrawn: AbortSignal) => Promise<Response>;
}

export type CallResult = Mcp.CallToolResult | Mcp.InputRequiredResult;

const CONNECT_TIMEOUT_MS = 30 * SECOND_MS;
/** How long a call waits for the server's own stream to open, and how long a closing session gets to say so. */
const LISTEN_MS = 250;
const PARTING_MS = 5 * SECOND_MS;
const SHORTEST_RECONNECT_MS = 250;
const SILENT = { debug: () => {}, warn: () => {} };
/** The hub checks an output itself, where a slow schema holds up nobody else. */
const NO_VALIDATOR: Mcp.jsonSchemaValidator = {
  getValidator: () => (data) => ({ valid: true, data: data as never, errorMessage: undefined }),
};

function tooSlow(timeoutMs: number): CallFailure {
  return new CallFailure('timeout', say('reply_too_slow', { seconds: Math.round(timeoutMs / SECOND_MS) }));
}

/** Its methods throw nothing but `AgentFault` and `CallFailure`. */
export class Session {
  readonly wire: Wire;
  /** The server said that its tool can ask only in the current protocol. */
  needsCurrent = false;
  readonly #hub: Hub;
  readonly #terms: SessionTerms;
  readonly #ended = new AbortController();
  #sdk!: typeof Mcp;
  #client!: Mcp.Client;
  #transport: Mcp.StreamableHTTPClientTransport | undefined;
  #onStreamEnd: (() => void) | undefined;

  constructor(hub: Hub, terms: SessionTerms) {
    this.#hub = hub;
    this.#terms = terms;
    this.wire = new Wire(hub, { ...terms, listens: terms.onQuestion !== undefined });
    const interrupt = (): void => this.wire.break(new CallFailure('unreachable', say('call_interrupted')));
    if (terms.signal?.aborted) interrupt();
    terms.signal?.addEventListener('abort', interrupt, { signal: this.#ended.signal });
  }

  async open(): Promise<void> {
    this.#sdk = await import('@modelcontextprotocol/client');
    const timeoutMs = Math.min(this.#terms.timeoutMs, CONNECT_TIMEOUT_MS);
    const [first, second] = this.#terms.older ? (['legacy', 'auto'] as const) : (['auto', 'legacy'] as const);
    const connecting = this.#connect(first).catch((error: unknown) => {
      if (!this.#mayBeOtherVersion(error) || this.#ended.signal.aborted) throw error;
      return this.#connect(second);
    });
    await this.#guarded(connecting, timeoutMs);
    if (this.#terms.onQuestion) await Promise.race([this.wire.quiet(), sleep(LISTEN_MS)]);
  }

  get isCurrent(): boolean {
    return this.#client.getProtocolEra() === 'modern';
  }

  get isKeptByServer(): boolean {
    return this.#transport?.sessionId !== undefined;
  }

  async listTools(): Promise<Mcp.Tool[]> {
    const { timeoutMs } = this.#terms;
    return (await this.#guarded(this.#client.listTools(undefined, { cacheMode: 'bypass' }), timeoutMs)).tools;
  }

  /** Closing the session cancels the call. */
  async callTool(
    tool: Pick<Mcp.Tool, 'name' | 'inputSchema'>,
    params: object,
    onprogress: Mcp.ProgressCallback,
  ): Promise<CallResult> {
    const { timeoutMs } = this.#terms;
    const options = { onprogress, signal: this.#ended.signal, timeout: timeoutMs, allowInputRequired: true };
    let answered = false;
    // The client would go on waiting for a result that can no longer come.
    this.#onStreamEnd = () =>
      setImmediate(() => answered || this.wire.break(new CallFailure('unreachable', say('connection_closed'))));
    const calling = this.#client.callTool({ name: tool.name, ...params }, { ...options, toolDefinition: tool });
    return this.#guarded(
      calling.finally(() => (answered = true)),
      timeoutMs,
    );
  }

  /** Nobody need wait for it. */
  close(): void {
    this.#ended.abort();
    const transport = this.#transport;
    const parting = this.wire.quiet().then(() => transport?.terminateSession());
    Promise.race([parting, sleep(PARTING_MS, null, { ref: false })])
      .finally(() => transport?.close())
      .catch(() => {});
  }

  /** A server may refuse the older handshake, or trip over the request by which a client asks for the current version. */
  #mayBeOtherVersion(error: unknown): boolean {
    const { ProtocolError, SdkError, SdkErrorCode, SdkHttpError } = this.#sdk;
    if (this.#terms.older)
      return error instanceof ProtocolError || (error instanceof SdkHttpError && error.status === 400);
    return (
      error instanceof SdkError &&
      error.code === SdkErrorCode.EraNegotiationFailed &&
      !(error.cause instanceof CallFailure)
    );
  }

  #connect(mode: 'auto' | 'legacy'): Promise<void> {
    const { url, onQuestion } = this.#terms;
    const transport = new this.#sdk.StreamableHTTPClientTransport(new URL(url), {
      fetch: this.wire.fetch,
      reconnectionScheduler(reconnect, delayMs) {
        const timer = setTimeout(reconnect, Math.min(Math.max(delayMs, SHORTEST_RECONNECT_MS), CONNECT_TIMEOUT_MS));
        return () => clearTimeout(timer);
      },
    });
    const send = transport.send.bind(transport);
    transport.send = (message, options) => {
      const isCall = 'method' in message && message.method === 'tools/call';
      return send(message, isCall ? { ...options, onRequestStreamEnd: this.#onStreamEnd } : options);
    };
    this.#transport = transport;
    // Some servers offer a tool that asks only to a client that can answer, so this is said when listing too.
    const capabilities = { elicitation: { form: {} } };
    this.#client = new this.#sdk.Client(
      { name: 'a2a-hub', version: '1.0.0' },
      { capabilities, versionNegotiation: { mode }, jsonSchemaValidator: NO_VALIDATOR, logger: SILENT },
    );
    this.#client.setRequestHandler('elicitation/create', async ({ params }, { mcpReq }) => {
      const question = questionIn(params);
      return question && onQuestion ? onQuestion(question, mcpReq.signal) : { action: 'cancel' };
    });
    return this.#client.connect(transport);
  }

  async #guarded<Result>(work: Promise<Result>, timeoutMs: number): Promise<Result> {
    const timer = setTimeout(() => this.wire.break(tooSlow(timeoutMs)), timeoutMs);
    try {
      return await Promise.race([this.wire.broken, work]);
    } catch (error) {
      throw this.#faultOf(error);
    } finally {
      clearTimeout(timer);
    }
  }

  #faultOf(error: unknown): AgentFault | CallFailure {
    const { ProtocolError, SdkError, SdkErrorCode, SdkHttpError } = this.#sdk;
    if (error instanceof AgentFault || error instanceof CallFailure) return error;
    if (error instanceof SdkHttpError && this.wire.refusal)
      return statusFault(this.wire.refusal, this.#hub.clock.now());
    if (error instanceof SdkError && error.code === SdkErrorCode.RequestTimeout) return tooSlow(this.#terms.timeoutMs);
    if (!(error instanceof ProtocolError)) return invalidReply(say('reply_not_mcp'));
    this.needsCurrent = needsCurrentProtocol(error);
    return lastingFault(
      'agent_error',
      say('agent_error', { words: failureReason(error.message, say('no_reason_given')) }),
    );
  }
}
