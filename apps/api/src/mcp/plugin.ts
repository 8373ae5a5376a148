import { GRANT_SCOPES } from '@a2a-hub/contracts/grants';
import { HubError } from '@a2a-hub/core/platform/errors';
import type { Hub } from '@a2a-hub/core/platform/hub';
import { MCP_PATH } from '@a2a-hub/core/tenants';
import { toWebRequest } from '@modelcontextprotocol/node';
import { createMcpHandler } from '@modelcontextprotocol/server';
import type { FastifyPluginAsync, FastifyRequest } from 'fastify';
import { admit } from '../http/callers.ts';
import { waitSignal } from '../http/waiting.ts';
import type { McpCaller } from './tool.ts';
import { marketServer } from './tools.ts';

const METADATA_PATH = `/.well-known/oauth-protected-resource${MCP_PATH}`;

/** The specification asks for this check, which keeps web pages away from a hub on the visitor's own machine. */
function refuseForeignOrigin(hub: Hub, { headers: { origin } }: FastifyRequest): void {
  if (origin !== undefined && origin !== new URL(hub.settings.HUB_PUBLIC_URL).origin) {
    throw new HubError('forbidden', 'Pages of other sites may not call /mcp. Call it from a program.');
  }
}

/** MCP with no sessions: every request stands alone, so any hub process can answer it. */
export const mcpPlugin: FastifyPluginAsync<{ hub: Hub }> = async (app, { hub }) => {
  const callers = new WeakMap<FastifyRequest, McpCaller>();
  const handler = createMcpHandler(({ authInfo }) => marketServer(authInfo?.extra?.['caller'] as McpCaller), {
    // The tools never change, so there is nothing to listen for.
    maxSubscriptions: 0,
    onerror: (error) => hub.log.debug({ reason: error.message }, 'an MCP request was refused'),
  });
  app.addHook('onClose', () => handler.close());

  app.get(METADATA_PATH, () => ({
    resource: hub.settings.HUB_PUBLIC_URL + MCP_PATH,
    resource_name: hub.settings.HUB_NAME,
    authorization_servers: [hub.settings.HUB_PUBLIC_URL],
    bearer_methods_supported: ['header'],
    scopes_supported: GRANT_SCOPES,
  }));

  app.route({
    method: ['POST', 'GET', 'DELETE'],
    url: MCP_PATH,
    async onRequest(request, reply) {
      refuseForeignOrigin(hub, request);
      const actor = await admit(hub, request, 'signed_in');
      callers.set(request, { hub, actor, signal: waitSignal(hub, reply), log: request.log });
    },
    onSend(_request, reply, _payload, done) {
      const metadataUrl = hub.settings.HUB_PUBLIC_URL + METADATA_PATH;
      const challenge = `Bearer resource_metadata="${metadataUrl}", scope="${GRANT_SCOPES.join(' ')}"`;
      if (reply.statusCode === 401) reply.header('www-authenticate', challenge);
      done();
    },
    async handler(request) {
      const caller = callers.get(request);
      // The SDK only carries this to the tools, which need the caller and not its credential.
      const authInfo = { token: '', clientId: caller?.actor.id ?? '', scopes: [], extra: { caller } };
      const parsedBody = request.body;
      return handler.fetch(await toWebRequest(request.raw, parsedBody), { authInfo, parsedBody });
    },
  });
};
