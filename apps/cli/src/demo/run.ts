import { mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { SetupError } from '@a2a-hub/core/platform/settings';
import { operatorSignInLink } from '@a2a-hub/core/tenants';
import { HubClient } from '@a2a-hub/sdk/client';
import type { Seller } from '@a2a-hub/sdk/selling/sell';
import { EXIT, stopSignal, untilAborted, UsageError } from '../exit.ts';
import { details } from '../output.ts';
import { type RunningHub, startHub } from '../server/serve.ts';
import { fillMarket, keepTrading } from './lively-market.ts';
import { type Market, openMarket } from './market.ts';
import { rewoundClock, tradeThroughPastMonth } from './past-month.ts';
import { giveTour } from './tour.ts';

async function stayOpen(running: RunningHub, market: Market, stop: AbortSignal): Promise<void> {
  console.log('\nFilling the market with more agents and tasks.');
  const { chineseRequester } = await fillMarket(market);
  const signIn = {
    Console: running.url,
    'Operator, by a one-time link': operatorSignInLink(running.hub),
    "Operator's key": running.operatorKey,
    "Requester's key": market.requester.apiKey,
    "Agent owner's key": market.owner.apiKey,
    "Chinese requester's key": chineseRequester.apiKey,
  };
  console.log(`\nThe market is open. Sign in with one of these. Ctrl-C ends it and deletes it.\n\n${details(signIn)}`);
  console.log(`\nIn another terminal, try: a2a-hub search --url ${running.url}`);
  await keepTrading(market, stop);
}

/** Whatever happens, the hub, its Postgres and its folder are gone when this returns. */
export async function runDemo({ open, port = '0' }: { open?: boolean; port?: string }): Promise<void> {
  const stop = stopSignal();
  const folder = await mkdtemp(join(tmpdir(), 'a2a-hub-demo-'));
  let running: RunningHub | undefined;
  let oldestSeller: Seller | undefined;
  let market: Market | undefined;
  try {
    console.log('Starting a throwaway hub with its own Postgres.');
    const env = {
      HUB_DATA_DIR: folder,
      PORT: port,
      HUB_LOG_LEVEL: 'error',
      HUB_PAYOUT_DELAY_DAYS: '0',
      HUB_EMBEDDINGS_MODEL: 'off',
    };
    const clock = open ? rewoundClock() : undefined;
    running = await startHub({ env, clock });
    if (clock) {
      console.log("Trading through the past month, for the operator's charts.");
      const operator = new HubClient({ url: running.url, apiKey: running.operatorKey });
      const interrupted = untilAborted(stop).then(() => undefined);
      oldestSeller = await Promise.race([tradeThroughPastMonth(operator, clock), interrupted]);
    }
    market = await openMarket(running.url, running.operatorKey);
    await Promise.race([giveTour(market, console.log), untilAborted(stop)]);
    if (stop.aborted) process.exitCode = EXIT.interrupted;
    else if (open) await Promise.race([stayOpen(running, market, stop), untilAborted(stop)]);
    else console.log('\nAdd --open to keep a lively market running and look at it in the console.');
  } catch (error) {
    throw error instanceof SetupError ? new UsageError(error.message) : error;
  } finally {
    await market?.close();
    await oldestSeller?.close(0);
    await running?.close();
    await rm(folder, { recursive: true, force: true });
  }
  // An interrupted step would otherwise go on waiting for the hub to return.
  if (stop.aborted) process.exit();
}
