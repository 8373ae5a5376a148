import swagger from '@fastify/swagger';
import swaggerUi from '@fastify/swagger-ui';
import type { FastifyPluginAsync } from 'fastify';
import { openApiDocument } from './openapi.ts';
import type { Route } from './route.ts';

const POLICY = "default-src 'self'; img-src 'self' data:; style-src 'self' 'unsafe-inline'; frame-ancestors 'none'";

/** Serves `/openapi.json`, and at `/docs` a reader for it that loads nothing from other hosts. */
export const docsPlugin: FastifyPluginAsync<{ routes: Route[] }> = async (app, { routes }) => {
  let built: object | undefined;
  const document = (): object => (built ??= openApiDocument(routes));
  app.get('/openapi.json', document);
  // The reader insists on this plugin, but takes the document from `transformSpecification`.
  await app.register(swagger, {
    mode: 'static',
    specification: { document: { openapi: '3.1.0', info: { title: '', version: '' }, paths: {} } },
  });
  await app.register(swaggerUi, {
    routePrefix: '/docs',
    transformSpecification: document,
    staticCSP: POLICY,
    theme: { title: 'A2A Hub API' },
    uiConfig: { layout: 'BaseLayout', deepLinking: true, validatorUrl: null },
  });
};
