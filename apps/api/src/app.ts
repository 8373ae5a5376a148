import { readFileSync } from 'node:fs';
import type { ServerOptions } from 'node:http';
import { createSecureContext } from 'node:tls';
import { MINUTE_MS, SECOND_MS } from '@a2a-hub/core/platform/clock';
import { HubError } from '@a2a-hub/core/platform/errors';
import { isLoop } from '@a2a-hub/core/platform/http';
import type { Hub } from '@a2a-hub/core/platform/hub';
import { newId } from '@a2a-hub/core/platform/ids';
import { requireStorable, storableText } from '@a2a-hub/core/platform/json';
import { type Settings, SetupError } from '@a2a-hub/core/platform/settings';
import cookie from '@fastify/cookie';
import Fastify, { type FastifyBaseLogger, type FastifyInstance, type FastifyReply, type FastifyRequest } from 'fastify';
import { a2aPlugin } from './a2a/plugin.ts';
import { consolePlugin } from './console/plugin.ts';
import { storefrontPlugin } from './console/storefront.ts';
import { registerBodyParser } from './http/bodies.ts';
import { docsPlugin } from './http/docs.ts';
import { registerLoadShedding } from './http/load.ts';
import { mountRoutes } from './http/mount.ts';
import { refusalFor, refuseConnection, sendProblem } from './http/problems.ts';
import { isSecure } from './http/session-cookie.ts';
import { registerSignUpLink } from './http/way-in.ts';
import { mcpPlugin } from './mcp/plugin.ts';
import { observabilityPlugin } from './observability/plugin.ts';
import { ROUTES } from './routes/table.ts';

export interface AppOptions {
  /** Fails an answer that does not fit its schema. For tests. */
  checkResponses?: boolean;
}

/** Room for a search of 2,000 characters in any script. */
const maxHeaderSize = 32 * 1024;

function serverOptions({ HUB_TLS_CERT_FILE, HUB_TLS_KEY_FILE }: Settings): { http?: ServerOptions } {
  if (!HUB_TLS_CERT_FILE || !HUB_TLS_KEY_FILE) return { http: { maxHeaderSize } };
  try {
    const https = { maxHeaderSize, cert: readFileSync(HUB_TLS_CERT_FILE), key: readFileSync(HUB_TLS_KEY_FILE) };
    createSecureContext(https);
    return { https } as object;
  } catch (error) {
    throw new SetupError(`Cannot use HUB_TLS_CERT_FILE and HUB_TLS_KEY_FILE: ${(error as Error).message}`);
  }
}

function sendError(error: unknown, request: FastifyRequest, reply: FastifyReply): void {
  void sendProblem(reply, refusalFor(error, request.log));
}

function refuseUnknownRoute(request: FastifyRequest, reply: FastifyReply): never {
  const url = request.url.split('?')[0]!;
  const allowed = ['GET', 'POST', 'PUT', 'PATCH', 'DELETE'].filter((method) => {
    const found = request.server.findRoute({ method, url });
    return found && !('*' in found.params) && method !== request.method;
  });
  if (allowed.length === 0) throw new HubError('not_found', 'No such route. The API is under /a2a/v1; see /docs.');
  reply.header('allow', allowed.join(', '));
  throw new HubError('method_not_allowed', `This path does not take ${request.method}. Use ${allowed.join(' or ')}.`);
}

/** What every request passes first, whichever binding serves it. */
function screenRequest(hub: Hub, request: FastifyRequest, reply: FastifyReply): void {
  reply.headers({ 'x-request-id': request.id, 'x-content-type-options': 'nosniff', 'cache-control': 'no-store' });
  if (isSecure(hub)) reply.header('strict-transport-security', 'max-age=31536000');
  if (isLoop(hub, request.headers.via)) {
    throw new HubError('loop_detected', 'This request came from the hub itself. Use an address that is not the hub.');
  }
  requireStorable(request.params);
  const query = request.query as Record<string, unknown>;
  // No text makes a search fail.
  if (typeof query.q === 'string') query.q = storableText(query.q);
  requireStorable(query);
}

/** The whole HTTP application, not yet listening. */
export async function buildApp(hub: Hub, { checkResponses = false }: AppOptions = {}): Promise<FastifyInstance> {
  const { settings } = hub;
  const app = Fastify({
    ...serverOptions(settings),
    loggerInstance: hub.log as FastifyBaseLogger,
    // Fastify's request lines hold the query string, which can carry a sign-in code.
    logController: new Fastify.LogController({ disableRequestLogging: true, requestIdLogLabel: 'request_id' }),
    genReqId: ({ headers }) => /^[\w.:-]{8,64}$/.exec(String(headers['x-request-id'] ?? ''))?.[0] ?? newId('req'),
    trustProxy: settings.HUB_TRUSTED_PROXIES.length > 0 && settings.HUB_TRUSTED_PROXIES,
    // Longer than the idle timeout of common load balancers, so that they close a connection first.
    keepAliveTimeout: 75 * SECOND_MS,
    requestTimeout: MINUTE_MS,
    return503OnClosing: false,
    routerOptions: { ignoreTrailingSlash: true, ignoreDuplicateSlashes: true, maxParamLength: 1024 },
    frameworkErrors: sendError,
    clientErrorHandler: refuseConnection,
  });
  app.setErrorHandler(sendError);
  app.setNotFoundHandler(refuseUnknownRoute);
  registerBodyParser(app);

  // Called on the app itself, so that its hooks see every route.
  await observabilityPlugin(app, { hub });
  app.addHook('onRequest', (request, reply, done) => {
    screenRequest(hub, request, reply);
    done();
  });
  registerLoadShedding(app, hub);
  registerSignUpLink(app, hub);
  await app.register(cookie);
  mountRoutes(app, hub, ROUTES, checkResponses);
  await app.register(docsPlugin, { routes: ROUTES });
  for (const plugin of [a2aPlugin, mcpPlugin, storefrontPlugin, consolePlugin]) await app.register(plugin, { hub });
  return app;
}
