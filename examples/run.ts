/** Sells the SDK examples on the hub at A2A_HUB_URL, with the key in A2A_HUB_KEY: `npx tsx examples/run.ts`. */
import { once } from 'node:events';
import { sellBrevityJudge } from './brevity-judge.ts';
import { sellCsvCleaner } from './csv-cleaner.ts';
import { sellPrimeFactors } from './prime-factors.ts';
import { sellRoutePlanner } from './route-planner.ts';
import { sellSummarizer } from './summarizer.ts';
import { sellTextStatistics } from './text-statistics.ts';

const sellers = await Promise.all([
  sellTextStatistics(),
  sellPrimeFactors(),
  sellSummarizer(),
  sellRoutePlanner(),
  sellCsvCleaner(),
  sellBrevityJudge(),
]);
for (const { agent } of sellers) console.log(`${agent.name} is listed as ${agent.agent_id}`);
await once(process, 'SIGINT');
await Promise.all(sellers.map((seller) => seller.close()));
