import type { Hub } from '@a2a-hub/core/platform/hub';
import type { FastifyPluginAsync } from 'fastify';
import { httpJsonBinding } from './http-json.ts';
import { mountBinding } from './http.ts';
import { jsonRpcBinding } from './json-rpc.ts';

/** The hub as an A2A server, for each listed agent and for itself. */
export const a2aPlugin: FastifyPluginAsync<{ hub: Hub }> = async (app, { hub }) => {
  app.decorateRequest('a2aActor', null);
  mountBinding(app, hub, jsonRpcBinding);
  mountBinding(app, hub, httpJsonBinding);
  if (hub.settings.HUB_GRPC_PORT === undefined) return;

  // A hub without gRPC does not pay for loading it.
  const { startGrpc } = await import('./grpc.ts');
  let server: { close(): Promise<void> } | undefined;
  app.addHook('onReady', async () => {
    server = await startGrpc(hub);
  });
  app.addHook('preClose', async () => server?.close());
};
