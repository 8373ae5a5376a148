import { randomUUID } from 'node:crypto';
import * as sdk from '@a2a-js/sdk';
import { ClientFactory, JsonRpcTransportFactory, RestTransportFactory } from '@a2a-js/sdk/client';
import { GrpcTransportFactory } from '@a2a-js/sdk/client/grpc';
import { ClientFactory as LegacyClientFactory } from 'a2a-sdk-v03/client';
import { EventSourceParserStream } from 'eventsource-parser/stream';

export const MARKET = 'urn:a2a-hub:market:v1';
export const CLIENTS = ['JSONRPC', 'HTTP+JSON', 'GRPC', '0.3'] as const;
export type ClientKind = (typeof CLIENTS)[number];

export interface Saying {
  text?: string;
  /** In the JSON of the client's own version. */
  parts?: object[];
  messageId?: string;
  taskId?: string;
  contextId?: string;
  terms?: object;
  wait?: boolean;
  historyLength?: number;
  push?: PushTarget;
}

export interface PushTarget {
  id?: string;
  url: string;
  token?: string;
  bearer?: string;
}

/** What a test needs of a task, a message or an event of either version. `json` is the whole of it. */
function summary(kind: string, json: any) {
  const words = (parts: any[] = []) => parts.map((part) => part.text ?? '').join('');
  const artifacts: any[] = json.artifacts ?? (json.artifact ? [json.artifact] : []);
  return {
    kind,
    json,
    taskId: (json.id ?? json.taskId) as string,
    contextId: json.contextId as string,
    state: json.status?.state?.replace('TASK_STATE_', '').replace('-', '_').toLowerCase() as string | undefined,
    said: words(json.parts ?? json.status?.message?.parts),
    output: artifacts.map((artifact) => words(artifact.parts)).join(''),
    market: json.metadata?.[MARKET],
  };
}
export type Summary = ReturnType<typeof summary>;

async function* mapped<Item>(items: AsyncIterable<Item>, change: (item: Item) => Summary) {
  for await (const item of items) yield change(item);
}

export async function collect<Item>(items: AsyncIterable<Item>): Promise<Item[]> {
  const all: Item[] = [];
  for await (const item of items) all.push(item);
  return all;
}

function messageOf({ text = 'hello', parts, messageId = randomUUID(), taskId, contextId }: Saying, old: boolean) {
  const role = old ? 'user' : 'ROLE_USER';
  return { messageId, taskId, contextId, role, parts: parts ?? [{ ...(old && { kind: 'text' }), text }] };
}

async function currentClient(binding: string, cardUrl: string, serviceParameters: Record<string, string>) {
  const transports = [new JsonRpcTransportFactory(), new RestTransportFactory(), new GrpcTransportFactory()];
  const factory = new ClientFactory({
    transports: transports.filter((each) => each.protocolName === binding),
    clientConfig: {},
  });
  const client = await factory.createFromUrl(cardUrl, '');
  const options = { serviceParameters };
  const task = (value: sdk.Task) => summary('task', sdk.Task.toJSON(value));
  const event = (value: sdk.StreamResponse) =>
    summary(...Object.entries(sdk.StreamResponse.toJSON(value) as object)[0]!);
  const config = ({ bearer, ...target }: PushTarget) => ({
    ...target,
    authentication: bearer && { scheme: 'Bearer', credentials: bearer },
  });
  const request = (saying: Saying) =>
    sdk.SendMessageRequest.fromJSON({
      message: messageOf(saying, false),
      configuration: {
        returnImmediately: saying.wait === false,
        historyLength: saying.historyLength,
        taskPushNotificationConfig: saying.push && config(saying.push),
      },
      metadata: saying.terms && { [MARKET]: saying.terms },
    });
  const tenant = '';
  return {
    async send(saying: Saying = {}) {
      client.config!.polling = saying.wait === false;
      const result = await client.sendMessage(request(saying), options);
      return 'status' in result ? task(result) : summary('message', sdk.Message.toJSON(result));
    },
    stream: (saying: Saying = {}) => mapped(client.sendMessageStream(request(saying), options), event),
    subscribe: (id: string) => mapped(client.resubscribeTask({ tenant, id }, options), event),
    get: async (id: string, historyLength?: number) =>
      task(await client.getTask({ tenant, id, historyLength }, options)),
    cancel: async (id: string) => task(await client.cancelTask({ tenant, id, metadata: undefined }, options)),
    list: (query: object = {}): Promise<sdk.ListTasksResponse> =>
      client.listTasks(sdk.ListTasksRequest.fromJSON(query), options),
    async setPush(taskId: string, target: PushTarget) {
      const given = sdk.TaskPushNotificationConfig.fromJSON({ taskId, ...config(target) });
      return (await client.createTaskPushNotificationConfig(given, options)).id;
    },
    getPush: async (taskId: string, id: string) =>
      (await client.getTaskPushNotificationConfig({ tenant, taskId, id }, options)).url,
    async listPush(taskId: string) {
      const page = await client.listTaskPushNotificationConfig({ tenant, taskId, pageSize: 0, pageToken: '' }, options);
      return page.configs.map(({ id }) => id);
    },
    deletePush: (taskId: string, id: string) =>
      client.deleteTaskPushNotificationConfig({ tenant, taskId, id }, options),
    extendedCard: async (): Promise<any> => sdk.AgentCard.toJSON(await client.getAgentCard(options)),
  };
}
export type A2aClient = Awaited<ReturnType<typeof currentClient>>;

async function legacyClient(cardUrl: string, serviceParameters: Record<string, string>): Promise<A2aClient> {
  const client: any = await new LegacyClientFactory().createFromUrl(cardUrl, '');
  const options = { serviceParameters };
  const seen = (json: any) => summary(json.kind.replace('-update', 'Update'), json);
  const config = ({ bearer, ...target }: PushTarget) => ({
    ...target,
    authentication: bearer && { schemes: ['Bearer'], credentials: bearer },
  });
  const request = (saying: Saying) => ({
    message: { kind: 'message', ...messageOf(saying, true) },
    configuration: {
      blocking: saying.wait !== false,
      historyLength: saying.historyLength,
      pushNotificationConfig: saying.push && config(saying.push),
    },
    metadata: saying.terms && { [MARKET]: saying.terms },
  });
  return {
    send: async (saying = {}) => seen(await client.sendMessage(request(saying), options)),
    stream: (saying = {}) => mapped(client.sendMessageStream(request(saying), options), seen),
    subscribe: (id) => mapped(client.resubscribeTask({ id }, options), seen),
    get: async (id, historyLength) => seen(await client.getTask({ id, historyLength }, options)),
    cancel: async (id) => seen(await client.cancelTask({ id }, options)),
    list: () => Promise.reject(new Error('A2A 0.3 cannot list tasks')),
    setPush: async (taskId, target) =>
      (await client.setTaskPushNotificationConfig({ taskId, pushNotificationConfig: config(target) }, options))
        .pushNotificationConfig.id,
    getPush: async (id, pushNotificationConfigId) =>
      (await client.getTaskPushNotificationConfig({ id, pushNotificationConfigId }, options)).pushNotificationConfig
        .url,
    listPush: async (id) =>
      (await client.listTaskPushNotificationConfig({ id }, options)).map((each: any) => each.pushNotificationConfig.id),
    deletePush: (id, pushNotificationConfigId) =>
      client.deleteTaskPushNotificationConfig({ id, pushNotificationConfigId }, options),
    extendedCard: () => client.getAgentCard(options),
  };
}

/** An official client that knows only the served card and a key. A null `agentId` calls the hub itself. */
export function officialClient(
  kind: ClientKind,
  hubUrl: string,
  agentId: string | null,
  headers: Record<string, string>,
) {
  const cardUrl = `${hubUrl}${agentId ? `/agents/${agentId}` : ''}/.well-known/agent-card.json`;
  return kind === '0.3' ? legacyClient(cardUrl, headers) : currentClient(kind, cardUrl, headers);
}

/** A stream over HTTP+JSON without an SDK, since the SDKs hide the events' ids. */
export async function* rawStream(url: string, headers: Record<string, string>, body?: object) {
  const response = await fetch(url, {
    method: 'POST',
    headers: { 'a2a-version': '1.0', 'content-type': 'application/json', ...headers },
    body: JSON.stringify(body ?? {}),
  });
  if (!response.ok) throw new Error(await response.text());
  for await (const { id, data } of response
    .body!.pipeThrough(new TextDecoderStream())
    .pipeThrough(new EventSourceParserStream())) {
    yield { id: id!, ...summary(...Object.entries(JSON.parse(data) as object)[0]!) };
  }
}
