import type { AddressInfo } from 'node:net';
import { SECOND_MS } from '@a2a-hub/core/platform/clock';
import type { Hub } from '@a2a-hub/core/platform/hub';
import { SetupError } from '@a2a-hub/core/platform/settings';
import type { FastifyInstance } from 'fastify';
import { type AppOptions, buildApp } from './app.ts';
import { stopWaiting } from './http/waiting.ts';

export interface RunningApi {
  /** Where this process listens, which behind a proxy is not the public URL. */
  url: string;
  /** Stops listening, answers waiting calls with what they have, and lets the requests in flight finish. */
  close(): Promise<void>;
}

/** After this long, the requests still in flight at shutdown are cut off. */
const DRAIN_MS = 10 * SECOND_MS;
const IDLE_SWEEP_MS = 100;

const LISTEN_ADVICE: Record<string, string> = {
  EADDRINUSE: 'it is in use. Stop the program that has it, or set PORT to another.',
  EACCES: 'that needs more privileges. Set PORT to 1024 or above.',
  EADDRNOTAVAIL: 'this machine has no such address. Check HOST.',
  ENOTFOUND: 'that name is unknown. Check HOST.',
};

async function drain(hub: Hub, app: FastifyInstance): Promise<void> {
  stopWaiting(hub);
  const sweep = setInterval(() => app.server.closeIdleConnections(), IDLE_SWEEP_MS);
  const cutOff = setTimeout(() => app.server.closeAllConnections(), DRAIN_MS);
  try {
    await app.close();
  } finally {
    clearInterval(sweep);
    clearTimeout(cutOff);
  }
}

/** With `PORT=0`, this writes the real port into the hub's settings, and into its public URL if that names port 0. */
export async function startApi(hub: Hub, options?: AppOptions): Promise<RunningApi> {
  const { settings } = hub;
  const app = await buildApp(hub, options);
  try {
    await app.listen({ host: settings.HOST, port: settings.PORT, backlog: 4096 });
  } catch (error) {
    await app.close();
    const advice = LISTEN_ADVICE[(error as NodeJS.ErrnoException).code ?? ''];
    throw advice ? new SetupError(`Cannot listen on ${settings.HOST}:${settings.PORT}: ${advice}`) : error;
  }
  settings.PORT = (app.server.address() as AddressInfo).port;
  settings.HUB_PUBLIC_URL = settings.HUB_PUBLIC_URL.replace(/:0$/, `:${settings.PORT}`);
  let closing: Promise<void> | undefined;
  return { url: app.listeningOrigin, close: () => (closing ??= drain(hub, app)) };
}
