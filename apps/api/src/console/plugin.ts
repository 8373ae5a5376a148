import { randomBytes } from 'node:crypto';
import { readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { CONSENT_PATH } from '@a2a-hub/contracts/grants';
import { HubError } from '@a2a-hub/core/platform/errors';
import type { Hub } from '@a2a-hub/core/platform/hub';
import { hubPreview, listingPreview, type Preview } from '@a2a-hub/core/storefront';
import { countRequest } from '@a2a-hub/core/tenants';
import staticFiles from '@fastify/static';
import type { FastifyPluginAsync, FastifyRequest } from 'fastify';
import { sessionToken } from '../http/session-cookie.ts';
import { headOf } from './head.ts';

/** The bundle has the built console beside it. */
const FOLDER = fileURLToPath(
  new URL(import.meta.url.endsWith('.ts') ? '../../../console/dist' : 'console', import.meta.url),
);

/** Paths that belong to programs. An unknown one stays a problem document, even in a browser. */
const API_PATH = /^\/+(assets|auth|docs|mcp|oauth)(\/|$)|\/(a2a|\.well-known)(\/|$)/;

/** Only the hub's own files run. The nonce admits the style elements that the components write, and no script. */
function policy(styleNonce: string): string {
  return [
    "default-src 'none'",
    "script-src 'self'",
    `style-src 'self' 'nonce-${styleNonce}'`,
    "img-src 'self' data:",
    "connect-src 'self'",
    "form-action 'self'",
    "base-uri 'none'",
    "frame-ancestors 'none'",
  ].join('; ');
}

function wantsPage({ url, headers }: FastifyRequest): boolean {
  const path = url.split('?')[0]!;
  return path === '/' || (headers.accept?.includes('text/html') === true && !API_PATH.test(path));
}

const LISTING_PATH = /^\/agents\/(agt_\w+)\/?(\?|$)/;

/** The preview of the listing at this address. A browser that is over its rate limit still gets the bare page. */
async function previewOfListing(hub: Hub, request: FastifyRequest): Promise<Preview | null> {
  const agentId = LISTING_PATH.exec(request.url)?.[1];
  if (!agentId) return null;
  try {
    await countRequest(hub, null, request.ip);
    return await listingPreview(
      hub,
      agentId,
      /^[a-z]+/i.exec(request.headers['accept-language'] ?? '')?.[0].toLowerCase(),
    );
  } catch (error) {
    if (wantsPage(request)) return null;
    throw error;
  }
}

/** A listing keeps its preview on a hub that runs without the console. */
function readPage(isListing: boolean): Promise<string> {
  return readFile(join(FOLDER, 'index.html'), 'utf8').catch(() => {
    if (isListing) return '<!doctype html>\n<html><head><meta charset="utf-8" /><title></title></head></html>';
    throw new HubError('not_found', 'The console is not built. Run "npm run build", or read the API at /docs.');
  });
}

/** Serves the console's files, and its one page at every address that a browser may open. */
export const consolePlugin: FastifyPluginAsync<{ hub: Hub }> = async (app, { hub }) => {
  await app.register(staticFiles, {
    root: join(FOLDER, 'assets'),
    suppressWarning: true,
    serve: false,
    index: false,
    preCompressed: true,
    // Each name holds a hash of the content.
    maxAge: '1y',
    immutable: true,
  });

  app.get<{ Params: { file: string } }>('/assets/:file', ({ params: { file } }, reply) =>
    /^\w[\w.-]{0,100}\.(js|css|svg)$/.test(file) ? reply.sendFile(file) : reply.callNotFound(),
  );

  app.get('/*', async (request, reply) => {
    // The programs that make link previews seldom ask for HTML.
    const listing = await previewOfListing(hub, request);
    if (!listing && !wantsPage(request)) {
      reply.callNotFound();
      return reply;
    }
    const nonce = randomBytes(16).toString('base64url');
    const head = headOf(hub, request.url.split('?')[0] === '/' ? hubPreview(hub) : listing);
    // Told that there is no cookie, a stranger's browser need not ask who it is.
    const page = (await readPage(listing !== null))
      .replace('{{style-nonce}}', nonce)
      .replace('{{has-session}}', String(sessionToken(hub, request) !== undefined))
      .replace(/<link rel="icon".*?>/, (icon) =>
        hub.settings.HUB_LOGO_FILE ? '<link rel="icon" href="/logo" />' : icon,
      )
      // Last, and by a function, so that nothing in an owner's words is read as a pattern.
      .replace(/<title>.*<\/title>/, () => head);
    return reply
      .type('text/html; charset=utf-8')
      .headers({
        'content-security-policy': policy(nonce),
        'referrer-policy': 'same-origin',
        // An app that opened the consent page in a window of its own hears the answer through that window's opener.
        'cross-origin-opener-policy': request.url.startsWith(`${CONSENT_PATH}?`) ? 'unsafe-none' : 'same-origin',
      })
      .send(page);
  });
};
