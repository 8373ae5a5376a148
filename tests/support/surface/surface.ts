import { pino } from 'pino';
import { startAgent } from '../agents.ts';
import { startTestHub } from '../hub.ts';
import { startStripe } from '../stripe.ts';
import { a2aEntrances } from './a2a-entrances.ts';
import { hubEntrances } from './entrances.ts';
import { stagedWork } from './holdings.ts';

/** A hub with everything switched on, and all its entrances. Its worker is apart, so that a test can stop it. */
export async function startSurface(level = 'error') {
  const [agent, stripe] = await Promise.all([startAgent(stagedWork), startStripe()]);
  const logged: string[] = [];
  const log = pino({ level }, { write: (line) => void logged.push(line) });
  const hub = await startTestHub({ ...stripe.env, HUB_GRPC_PORT: '0', HUB_SIGN_UP: 'open' }, { worker: false, log });
  const worker = await hub.startAnother({}, { log });
  const a2a = a2aEntrances(hub.url, hub.hub.settings.HUB_GRPC_PORT!);
  return {
    hub,
    agent,
    logged,
    entrances: [...(await hubEntrances(hub.url, hub.hub.settings.HUB_OPERATOR_KEY)), ...a2a.entrances],
    stopWorker: () => worker.close(),
    async close() {
      a2a.close();
      await hub.close();
      await Promise.all([agent.close(), stripe.close()]);
    },
  };
}
export type Surface = Awaited<ReturnType<typeof startSurface>>;
