import { once } from 'node:events';
import { createServer } from 'node:http';
import type { Hub } from '@a2a-hub/core/platform/hub';

/** Lets an orchestrator check a process that serves no API: `/healthz` if it lives, `/readyz` if it reaches Postgres. */
export async function startProbe(hub: Hub, port: number): Promise<{ close(): Promise<void> }> {
  async function statusOf(path: string | undefined): Promise<number> {
    if (path === '/healthz') return 200;
    if (path !== '/readyz') return 404;
    return hub.pool.query('SELECT 1').then(
      () => 200,
      () => 503,
    );
  }
  const server = createServer((request, response) => {
    void statusOf(request.url).then((status) => response.writeHead(status).end());
  });
  await once(server.listen(port, hub.settings.HOST), 'listening');
  return {
    async close() {
      server.close().closeAllConnections();
      await once(server, 'close');
    },
  };
}
