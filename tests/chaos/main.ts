import { writeFile } from 'node:fs/promises';
import { setTimeout as sleep } from 'node:timers/promises';
import { Command, InvalidArgumentError, Option } from 'commander';
import { startStripe } from '../support/stripe.ts';
import { bank, forwardStripeEvents, openBanking } from './banking.ts';
import { trade } from './buyers.ts';
import { check, readTasks } from './check.ts';
import { patientClient } from './client.ts';
import { startCluster } from './cluster.ts';
import { strike } from './faults.ts';
import { damagedFiles, openFileTrade, strayFiles } from './files.ts';
import { openMarket } from './market.ts';
import { refundPeriods, unrefundedPeriods } from './periods.ts';
import { runProjects } from './projects.ts';
import { newRecords, type Order, type Records } from './records.ts';
import { SABOTAGE, sabotage } from './sabotage.ts';
import { listAgents } from './sellers.ts';

function count(text: string) {
  if (!/^[1-9]\d*$/.test(text.replace(/[,_]/g, ''))) throw new InvalidArgumentError('Give a whole number above 0.');
  return Number(text.replace(/[,_]/g, ''));
}

const options = new Command('npm run chaos --')
  .description('Drives paid tasks through a hub while breaking it, then checks that nothing was lost.')
  .option('--tasks <count>', 'paid tasks to send', count, 10_000)
  .option('--seconds <count>', 'send for this long instead', count)
  .option('--seed <number>', 'decides the orders and the faults', count, 1)
  .option('--rate <count>', 'the most tasks to send in a second', count, 50)
  .option('--patience <seconds>', 'how long the hub has to finish after the last task is sent', count, 120)
  .option('--rolling', 'restart the processes gracefully in turn, instead of breaking things')
  .option('--only <text>', 'strike only with the faults whose names hold this text')
  .option('--log <file>', "keep the end of each hub process's log")
  .addOption(new Option('--break <part>', 'break a safeguard, so that the check fails').choices(Object.keys(SABOTAGE)))
  .parse()
  .opts();

/** A timed run begins no further fault this close to its end, so that it ends on time. */
const CALM_SECONDS = 10;
/** A timed run is a test, which has to pass on a slow machine, so only a counted run is held to the target. */
const RESUME_SECONDS = options.seconds ? 120 : 15;

const elapsed = (sinceMs: number) => (performance.now() - sinceMs) / 1000;

function tally(names: string[]) {
  const counts = [...new Set(names)].sort().map((name) => `${name} ${names.filter((each) => each === name).length}`);
  return counts.join(', ');
}

function report(records: Records, tasks: Map<Order, any>, findings: Record<string, string[]>) {
  const orders = [...tasks.keys()];
  const disputes = [...tasks.values()].filter((task) => task.settlement?.dispute).length;
  const refunds = [...tasks.values()].filter((task) => Number(task.settlement?.refunded_amount) > 0).length;
  const deliveries = [...records.deliveries.values()].reduce((sum, byId) => sum + byId.size, 0);
  console.log(`
Tasks      ${tasks.size}: ${tally([...tasks.values()].map((task) => task.status))}
Agents     ${tally(orders.map((order) => order.agent))}
Acts       ${tally(orders.map((order) => order.act))}
Money      ${disputes} disputes, ${refunds} refunds, ${records.subscribers.length} subscriptions, ${records.refundedPeriods.length} refunded periods, ${records.topUps.length} top-ups, ${records.payouts.length} payouts
Projects   ${records.projects.size}
Files      ${records.files.size}
Webhooks   ${deliveries}
Faults     ${tally(records.faults)}
Resumed    ${records.resumptions.map(({ seconds }) => `${seconds.toFixed(1)} s`).join(', ') || 'nothing was killed'}
Bystander  ${records.waits.map(({ during, seconds }) => `${seconds.toFixed(1)} s beside ${during}`).join(', ') || 'none was timed'}
`);
  for (const [promise, problems] of Object.entries(findings)) {
    console.log(problems.length === 0 ? `ok      ${promise}` : `BROKEN  ${promise} (${problems.length})`);
    for (const problem of problems.slice(0, 5)) console.log(`          ${problem}`);
  }
}

async function run(onEnd: (stop: () => unknown) => void) {
  const stripe = await startStripe();
  onEnd(() => stripe.close());
  const cluster = await startCluster({ ...stripe.env, HUB_PAYOUT_DELAY_DAYS: '0' }, onEnd);
  if (options.log) onEnd(() => writeFile(options.log, cluster.logs()));
  const records = newRecords();
  const client = patientClient(cluster.urls, records);
  client.giveUpAt = Date.now() + 180_000;
  const market = await openMarket({
    seed: options.seed,
    rolling: options.rolling === true,
    client,
    records,
    stripe,
    onEnd,
  });
  await listAgents(market);
  await openBanking(market);
  const tradeFiles = await openFileTrade(market);
  if (options.break) await sabotage(cluster.databaseUrl, options.break);

  // Trading goes on until every kind of fault has struck. It also stops if the hub takes nothing for too long.
  client.giveUpAt = Infinity;
  const startedMs = performance.now();
  const progress = { paid: 0, atMs: startedMs, struck: false, over: false };
  const say = (line: string) =>
    console.log(`${elapsed(startedMs).toFixed(0).padStart(4)} s  ${progress.paid} paid tasks  ${line}`);
  const enough = (spareSeconds = 0) =>
    options.seconds ? elapsed(startedMs) >= options.seconds - spareSeconds : progress.paid >= options.tasks;
  function done(paid: number) {
    if (paid > progress.paid) Object.assign(progress, { paid, atMs: performance.now() });
    const stalled = elapsed(progress.atMs) > Math.max(options.patience, 180);
    if (stalled) records.surprises.push('the hub stopped taking tasks');
    progress.over = stalled || (enough() && progress.struck);
    if (progress.over) client.giveUpAt = Date.now() + options.patience * 1000;
    return progress.over;
  }
  await Promise.all([
    trade(market, { rate: options.rate, short: options.seconds !== undefined, done }),
    bank(market, cluster.urls, () => progress.over),
    runProjects(market, () => progress.over),
    refundPeriods(market, () => progress.over),
    tradeFiles(() => progress.over),
    strike(cluster, market, () => progress.over || enough(CALM_SECONDS), say, options.only).then(
      () => (progress.struck = true),
    ),
  ]);

  say('waiting for the hub to finish');
  await client.quiet();
  const lastCheckAt = client.giveUpAt;
  client.giveUpAt = lastCheckAt + 120_000;
  const tasks = await readTasks(market);
  const damaged = await damagedFiles(market);
  // Webhooks, top-ups, payouts, refunds of periods and the removal of a cut upload take time, so a finding stands only
  // once patience has ended.
  const inTransit = /webhook|Wallets|payout|period|cut upload/;
  for (;;) {
    await forwardStripeEvents(stripe, cluster.urls);
    const findings = {
      ...(await check(market, tasks, RESUME_SECONDS)),
      'The period of a retired agent is refunded': await unrefundedPeriods(market),
      'Every acknowledged file is whole': damaged,
      'A cut upload leaves nothing behind': strayFiles(market, cluster.filesFolder),
      'No process dies by itself': cluster.deaths,
    };
    const broken = Object.entries(findings).filter(([, problems]) => problems.length > 0);
    if (broken.some(([promise]) => inTransit.test(promise)) && Date.now() < lastCheckAt) {
      await sleep(1000);
      continue;
    }
    say(`checked, with seed ${options.seed}`);
    report(records, tasks, findings);
    for (const line of cluster
      .logs()
      .match(/^.*"a request failed".*$/gm)
      ?.slice(0, 5) ?? [])
      console.log(line);
    return broken.length === 0;
  }
}

const stops: (() => unknown)[] = [];
async function end(code: number) {
  for (let stop = stops.pop(); stop; stop = stops.pop()) await stop();
  process.exit(code);
}
process.once('SIGINT', () => void end(130)).once('SIGTERM', () => void end(143));
const held = await run((stop) => void stops.push(stop)).catch((error: unknown) => console.error(error));
await end(held ? 0 : 1);
