import { availableParallelism, cpus } from 'node:os';
import { Argument, Option, program } from 'commander';
import { benchBatch } from './batch.ts';
import { benchClosedMonths } from './closed-months.ts';
import { benchDiscovery } from './discovery.ts';
import { benchFiles } from './files.ts';
import type { Finding } from './findings.ts';
import { benchHistory } from './history.ts';
import { benchLimits } from './limits.ts';
import { benchLitellm } from './litellm.ts';
import { benchLongTasks } from './long-tasks.ts';
import { benchMeaning, benchModel } from './meaning.ts';
import { benchSoak, benchStreams } from './memory.ts';
import { ABUSE_NAMES, benchNeighbours } from './neighbours/neighbours.ts';
import { benchPieces } from './pieces.ts';
import { benchRelease } from './over-release.ts';
import { benchRoles } from './roles.ts';
import { benchSpeed } from './speed.ts';
import { benchTimers } from './timers.ts';
import { benchUpgrade } from './upgrade/upgrade.ts';

const PARTS: Record<string, () => AsyncIterable<Finding>> = {
  release: () => benchRelease(options.seconds),
  speed: () => benchSpeed(options.seconds),
  timers: () => benchTimers(options.seconds, options.tasks),
  roles: () => benchRoles(options.seconds),
  'long-tasks': () => benchLongTasks(options.streams),
  streams: benchStreams,
  pieces: benchPieces,
  batch: () => benchBatch(options.seconds, options.rows),
  limits: benchLimits,
  files: () => benchFiles(options.mebibytes),
  neighbours: () => benchNeighbours(options.abuse),
  history: () => benchHistory(options.seconds, options.tasks),
  upgrade: () => benchUpgrade(options.tasks),
  'closed-months': () => benchClosedMonths(options.seconds, options.tasks),
  discovery: () => benchDiscovery(options.agents),
  meaning: () => benchMeaning(options.agents),
  model: () => benchModel(options.seconds),
  soak: () => benchSoak(options.minutes),
  litellm: () => benchLitellm(options.seconds),
};
/** It needs Python, so it runs only when it is named. */
const OPTIONAL_PART = 'litellm';

program
  .name('npm run bench --')
  .description('Measures the hub against its targets, and exits with 1 if it misses one.')
  .addArgument(
    new Argument('[parts...]', `the parts to run, or else all but ${OPTIONAL_PART}`).choices(Object.keys(PARTS)),
  )
  .option('--seconds <n>', 'the length of one round', Number, 5)
  .option('--streams <n>', 'the long tasks that stream at once', Number, 2000)
  .option('--tasks <n>', 'the stored tasks of the large history, the timers and the upgrade', Number, 1_000_000)
  .option('--rows <n>', 'the rows of the batch', Number, 100_000)
  .option('--agents <n>', 'the listed agents of the large catalogue', Number, 100_000)
  .option('--mebibytes <n>', 'the size of the file that is moved', Number, 1024)
  .option('--minutes <n>', 'the length of the soak', Number, 10)
  .addOption(new Option('--abuse <names...>', 'the abuses among the neighbours, or else all').choices(ABUSE_NAMES))
  .parse();
const options = program.opts<{
  seconds: number;
  streams: number;
  tasks: number;
  rows: number;
  agents: number;
  mebibytes: number;
  minutes: number;
  abuse?: string[];
}>();

console.log(`${availableParallelism()} cores of ${cpus()[0]?.model}, Node.js ${process.versions.node}\n`);
console.log('| Measure | Figures | Result | Target |\n|---|---|---|---|');
const usualParts = Object.keys(PARTS).filter((part) => part !== OPTIONAL_PART);
for (const part of program.args.length > 0 ? program.args : usualParts) {
  for await (const { measure, figures, result, target, met } of PARTS[part]!()) {
    console.log(`| ${measure} | ${figures} | ${result} | ${target}${met ? '' : ': **missed**'} |`);
    if (!met) process.exitCode = 1;
  }
}
