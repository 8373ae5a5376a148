/** An agent on the official A2A SDK that knows nothing of the hub. It is listed by its URL. */
import { hash, randomUUID } from 'node:crypto';
import { AgentCard, Message } from '@a2a-js/sdk';
import {
  AgentEvent,
  type AgentExecutor,
  DefaultRequestHandler,
  InMemoryTaskStore,
  JsonRpcTransportHandler,
  ServerCallContext,
} from '@a2a-js/sdk/server';
import { fastify } from 'fastify';

const executor: AgentExecutor = {
  async execute({ userMessage, contextId }, bus) {
    const text = userMessage.parts.map(({ content }) => (content?.$case === 'text' ? content.value : '')).join('');
    const reply = { messageId: randomUUID(), contextId, role: 'ROLE_AGENT', parts: [{ text: hash('sha256', text) }] };
    bus.publish(AgentEvent.message(Message.fromJSON(reply)));
    bus.finished();
  },
  /** It answers in one step, which leaves nothing to cancel. */
  async cancelTask() {},
};

function cardAt(url: string): object {
  return {
    name: 'Checksum',
    description: 'Gives the SHA-256 checksum of a text.',
    version: '1.0.0',
    supportedInterfaces: [{ url, protocolBinding: 'JSONRPC', protocolVersion: '1.0' }],
    capabilities: { streaming: false },
    defaultInputModes: ['text/plain'],
    defaultOutputModes: ['text/plain'],
    skills: [{ id: 'checksum', name: 'Checksum', description: 'SHA-256, in hexadecimal.', tags: ['hash', 'sha-256'] }],
  };
}

export async function startChecksumAgent(): Promise<{ url: string; close(): Promise<void> }> {
  const app = fastify({ forceCloseConnections: true });
  let transport: JsonRpcTransportHandler;
  app.get('/.well-known/agent-card.json', () => cardAt(app.listeningOrigin));
  app.post<{ Body: Record<string, unknown> }>('/', ({ body }) =>
    transport.handle(body, new ServerCallContext({ requestedVersion: '1.0' })),
  );
  const url = await app.listen({ host: '127.0.0.1', port: 0 });
  const card = AgentCard.fromJSON(cardAt(url));
  transport = new JsonRpcTransportHandler(new DefaultRequestHandler(card, new InMemoryTaskStore(), executor));
  return { url, close: () => app.close() };
}
