import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { createServer, type IncomingHttpHeaders } from 'node:http';
import type { AddressInfo } from 'node:net';
import * as sdk from '@a2a-js/sdk';
import { AgentEvent, DefaultRequestHandler, InMemoryTaskStore } from '@a2a-js/sdk/server';
import { agentCardHandler, jsonRpcHandler, restHandler, UserBuilder } from '@a2a-js/sdk/server/express';
import * as sdkGrpc from '@a2a-js/sdk/server/grpc';
import { Server, ServerCredentials } from '@grpc/grpc-js';
import * as legacy from 'a2a-sdk-v03/server';
import * as legacyExpress from 'a2a-sdk-v03/server/express';
import express from 'express';

export const DIALECTS = [
  { version: '1.0', binding: 'JSONRPC' },
  { version: '1.0', binding: 'HTTP+JSON' },
  { version: '1.0', binding: 'GRPC' },
  { version: '0.3', binding: 'JSONRPC' },
] as const;

type State = 'working' | 'completed' | 'failed' | 'canceled' | 'rejected' | 'input_required' | 'auth_required';
/** Text, or parts in the JSON of the agent's own version. */
type Content = string | object[];

/** One message to the agent, and the ways to answer it. The task is made with the first status or artifact. */
export interface StockTurn {
  /** In the JSON of the agent's own version. */
  message: any;
  text: string;
  /** The request's metadata. 0.3's SDK does not pass it on. */
  metadata: any;
  tenant?: string;
  taskId: string;
  contextId: string;
  /** True when the message answers a question. */
  resumed: boolean;
  /** Settles when the task is canceled. */
  canceled: Promise<void>;
  status(state: State, content?: Content, metadata?: object): void;
  artifact(
    content: Content,
    options?: { artifactId?: string; append?: boolean; lastChunk?: boolean; metadata?: object },
  ): void;
  /** Answers with a lone message, and makes no task. */
  reply(content: Content, metadata?: object): void;
}

export type Behaviour = (turn: StockTurn) => unknown;

export const echoParts: Behaviour = (turn) => {
  turn.artifact(turn.message.parts);
  turn.status('completed');
};

export interface StockOptions {
  version?: '1.0' | '0.3';
  binding?: 'JSONRPC' | 'HTTP+JSON' | 'GRPC';
  streaming?: boolean;
  tenant?: string;
  behaviour?: Behaviour;
  /** Replaces fields of the card. */
  card?: object;
}

/** Spells a turn's events in one version's JSON, and hands them to that version's SDK. */
function speaker(old: boolean, ids: { taskId: string; contextId: string }, bus: any) {
  const parts = (content: Content) =>
    typeof content === 'string' ? [{ ...(old && { kind: 'text' }), text: content }] : content;
  const message = (content: Content) => ({
    ...(old && { kind: 'message' }),
    messageId: randomUUID(),
    contextId: ids.contextId,
    role: old ? 'agent' : 'ROLE_AGENT',
    parts: parts(content),
  });
  const status = (state: string, content?: Content) => ({
    state: old ? state.replace('_', '-') : `TASK_STATE_${state.toUpperCase()}`,
    message: content === undefined ? undefined : { ...message(content), taskId: ids.taskId },
    timestamp: new Date().toISOString(),
  });
  return {
    task(earlier: unknown) {
      const task = { id: ids.taskId, contextId: ids.contextId, status: status('submitted') };
      if (old) bus.publish(earlier ?? { kind: 'task', ...task });
      else bus.publish(AgentEvent.task((earlier as sdk.Task) ?? sdk.Task.fromJSON(task)));
    },
    status(state: State, content?: Content, metadata?: object) {
      const update = { ...ids, status: status(state, content), metadata };
      if (old) bus.publish({ kind: 'status-update', ...update, final: !['working', 'auth_required'].includes(state) });
      else bus.publish(AgentEvent.statusUpdate(sdk.TaskStatusUpdateEvent.fromJSON(update)));
    },
    artifact(content: Content, { artifactId = 'result', metadata, ...flags }: any = {}) {
      const update = { ...ids, artifact: { artifactId, parts: parts(content), metadata }, ...flags };
      if (old) bus.publish({ kind: 'artifact-update', ...update });
      else bus.publish(AgentEvent.artifactUpdate(sdk.TaskArtifactUpdateEvent.fromJSON(update)));
    },
    reply(content: Content, metadata?: object) {
      const reply = { ...message(content), metadata };
      bus.publish(old ? reply : AgentEvent.message(sdk.Message.fromJSON(reply)));
    },
  };
}

function executorOf(old: boolean, agent: { behaviour: Behaviour; turns: StockTurn[]; cancellations: string[] }) {
  const running = new Map<string, { contextId: string; cancel(): void }>();
  return {
    async execute(context: any, bus: any) {
      const { taskId, contextId, task } = context;
      const message: any = old ? context.userMessage : sdk.Message.toJSON(context.userMessage);
      const say = speaker(old, { taskId, contextId }, bus);
      let begun = false;
      const withTask =
        <Args extends unknown[]>(publish: (...args: Args) => void) =>
        (...args: Args) => {
          if (!begun) say.task(task);
          begun = true;
          publish(...args);
        };
      const turn: StockTurn = {
        message,
        text: message.parts.map((part: any) => part.text ?? '').join(''),
        metadata: context.request?.metadata,
        tenant: context.request?.tenant,
        taskId,
        contextId,
        resumed: task !== undefined,
        canceled: new Promise((cancel) => running.set(taskId, { contextId, cancel })),
        status: withTask((...args) => say.status(...args)),
        artifact: withTask((...args) => say.artifact(...args)),
        reply: (...args) => say.reply(...args),
      };
      agent.turns.push(turn);
      await agent.behaviour(turn);
      if (old) bus.finished();
    },
    async cancelTask(taskId: string, bus: any) {
      const work = running.get(taskId)!;
      agent.cancellations.push(taskId);
      speaker(old, { taskId, contextId: work.contextId }, bus).status('canceled');
      work.cancel();
    },
  };
}

function cardOf(url: string, { version, binding = 'JSONRPC', streaming = true, tenant, card }: StockOptions): any {
  return {
    name: `stock-${randomUUID().slice(0, 13)}`,
    description: 'An agent on the official SDK.',
    version: '1.0.0',
    capabilities: { streaming },
    defaultInputModes: ['text/plain', 'application/json'],
    defaultOutputModes: ['text/plain', 'application/json'],
    skills: [{ id: 'echo', name: 'Echo', description: 'Answers as its test tells it to.', tags: ['echo'] }],
    ...(version === '0.3'
      ? { url, protocolVersion: '0.3.0', preferredTransport: binding }
      : { supportedInterfaces: [{ url, protocolBinding: binding, protocolVersion: '1.0', tenant }] }),
    ...card,
  };
}

/** An agent on the official SDK, 1.0 or 0.3, on loopback. Register it with `{card_url: agent.url}`. */
export async function startStockAgent(options: StockOptions = {}) {
  const { version = '1.0', binding = 'JSONRPC', behaviour = echoParts } = options;
  const app = express();
  const server = createServer(app);
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const url = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
  const grpc = binding === 'GRPC' ? new Server() : undefined;
  const grpcPort = await new Promise((resolve, reject) => {
    if (!grpc) return resolve(0);
    grpc.bindAsync('127.0.0.1:0', ServerCredentials.createInsecure(), (error, port) =>
      error ? reject(error) : resolve(port),
    );
  });

  const agent = {
    url,
    card: cardOf(grpc ? `127.0.0.1:${String(grpcPort)}` : `${url}/a2a`, options),
    /** Can be replaced at any time. */
    behaviour,
    turns: [] as StockTurn[],
    /** The agent's own ids of the tasks that it was told to cancel. */
    cancellations: [] as string[],
    /** Each call but those for the card. `body` is there for HTTP only. */
    requests: [] as { path: string; headers: IncomingHttpHeaders; body?: any }[],
    /** Drops every HTTP connection, as a proxy might, while the work goes on. */
    cutConnections: () => server.closeAllConnections(),
    async close() {
      grpc?.forceShutdown();
      server.close().closeAllConnections();
      await once(server, 'close');
    },
  };
  app.use('/a2a', express.json({ limit: '16mb' }), ({ originalUrl: path, headers, body }, _response, next) => {
    agent.requests.push({ path, headers, body });
    next();
  });

  const executor = executorOf(version === '0.3', agent);
  if (version === '0.3') {
    const requestHandler = new legacy.DefaultRequestHandler(agent.card, new legacy.InMemoryTaskStore(), executor);
    const userBuilder = legacyExpress.UserBuilder.noAuthentication;
    app.use('/.well-known/agent-card.json', legacyExpress.agentCardHandler({ agentCardProvider: requestHandler }));
    app.use('/a2a', legacyExpress.jsonRpcHandler({ requestHandler, userBuilder }));
    return agent;
  }
  const requestHandler = new DefaultRequestHandler(
    sdk.AgentCard.fromJSON(agent.card),
    new InMemoryTaskStore(),
    executor,
  );
  const handlerOf = binding === 'JSONRPC' ? jsonRpcHandler : restHandler;
  app.use('/.well-known/agent-card.json', agentCardHandler({ agentCardProvider: requestHandler }));
  app.use('/a2a', handlerOf({ requestHandler, userBuilder: UserBuilder.noAuthentication }));
  grpc?.addService(
    sdkGrpc.A2AService,
    sdkGrpc.grpcService({
      requestHandler,
      userBuilder(call: any) {
        agent.requests.push({ path: call.getPath(), headers: call.metadata.getMap() });
        return sdkGrpc.UserBuilder.noAuthentication();
      },
    }),
  );
  return agent;
}

export type StockAgent = Awaited<ReturnType<typeof startStockAgent>>;
