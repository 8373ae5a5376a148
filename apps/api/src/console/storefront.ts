import type { Hub } from '@a2a-hub/core/platform/hub';
import { type Logo, readLogo, readSitemap, type Sitemap } from '@a2a-hub/core/storefront';
import { countRequest } from '@a2a-hub/core/tenants';
import escapeHtml from 'escape-html';
import type { FastifyPluginAsync, FastifyReply } from 'fastify';

function xmlOf({ isIndex, entries }: Sitemap): string {
  const [list, item] = isIndex ? ['sitemapindex', 'sitemap'] : ['urlset', 'url'];
  const lines = entries.map(({ url, changedAt }) => {
    const changed = changedAt ? `<lastmod>${changedAt.toISOString()}</lastmod>` : '';
    return `<${item}><loc>${escapeHtml(url)}</loc>${changed}</${item}>\n`;
  });
  const opening = `<${list} xmlns="http://www.sitemaps.org/schemas/sitemap/0.9">`;
  return `<?xml version="1.0" encoding="UTF-8"?>\n${opening}\n${lines.join('')}</${list}>\n`;
}

function robotsOf({ settings: { HUB_PUBLIC_CATALOG, HUB_PUBLIC_URL } }: Hub): string {
  return `User-agent: *\n${HUB_PUBLIC_CATALOG ? `Disallow: /auth/\nSitemap: ${HUB_PUBLIC_URL}/sitemap.xml` : 'Disallow: /'}\n`;
}

function sendLogo(reply: FastifyReply, { type, bytes }: Logo): FastifyReply {
  // An SVG that is opened by itself could otherwise run a script as the hub.
  const policy = "default-src 'none'; style-src 'unsafe-inline'; img-src data:; sandbox";
  return reply
    .type(type)
    .headers({ 'content-security-policy': policy, 'cache-control': 'public, max-age=300' })
    .send(bytes);
}

/** Serves the operator's logo, and the files that crawlers look for. */
export const storefrontPlugin: FastifyPluginAsync<{ hub: Hub }> = async (app, { hub }) => {
  const logo = await readLogo(hub.settings);
  if (logo) app.get('/logo', (_request, reply) => sendLogo(reply, logo));

  app.get('/robots.txt', (_request, reply) => reply.type('text/plain; charset=utf-8').send(robotsOf(hub)));

  app.get<{ Querystring: { from?: string | string[] } }>('/sitemap.xml', async ({ ip, query }, reply) => {
    await countRequest(hub, null, ip);
    const sitemap = await readSitemap(hub, query.from?.toString() || undefined);
    return reply.type('application/xml; charset=utf-8').send(xmlOf(sitemap));
  });
};
