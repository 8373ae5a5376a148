import { execFileSync } from 'node:child_process';
import { type Finding, whole } from './findings.ts';
import { drive } from './load.ts';
import { CONNECTIONS, type Rig, withRig } from './rig.ts';

/** `ps` gives whole seconds on Linux, so the load must be long. */
const LOAD_SECONDS = 60;

/** The processor time of a process and of its children, living or ended. */
function cpuSeconds(root: number) {
  const lines = execFileSync('ps', ['axS', '-o', 'pid=,ppid=,time=']).toString().trim().split('\n');
  return lines
    .map((line) => line.trim().split(/\s+/))
    .filter(([pid, parent]) => Number(pid) === root || Number(parent) === root)
    .map(([, , time]) => time!.split(':').reduce((sum, part) => sum * 60 + Number(part), 0))
    .reduce((sum, seconds) => sum + seconds, 0);
}

async function metersOf({ hub, postgres, agent, database }: Rig) {
  const { rows } = await database.query(
    `SELECT pg_database_size(current_database())::float8 AS stored, (pg_current_wal_lsn() - '0/0')::float8 AS logged`,
  );
  const { stored, logged } = rows[0] as { stored: number; logged: number };
  return {
    hub: cpuSeconds(hub.pid),
    postgres: cpuSeconds(postgres.pid()),
    agent: cpuSeconds(agent.pid),
    stored,
    logged,
  };
}

/** What one paid task uses at full load. These figures size a deployment, and have no target. */
export async function* benchCost(): AsyncIterable<Finding> {
  yield* await withRig({ redis: true }, async (rig) => {
    const before = await metersOf(rig);
    const { calls } = await drive(rig.manyPairs, CONNECTIONS, LOAD_SECONDS);
    const after = await metersOf(rig);
    const each = (meter: keyof typeof before) => (after[meter] - before[meter]) / calls;
    const ms = (meter: keyof typeof before) => `${(each(meter) * 1000).toFixed(1)} ms`;
    const kb = (meter: keyof typeof before) => `${(each(meter) / 1000).toFixed(1)} KB`;
    return Object.entries({
      'Processor time in the hub': ms('hub'),
      'Processor time in Postgres': ms('postgres'),
      'Processor time in the echo agent': ms('agent'),
      'Tables and indexes': kb('stored'),
      'Write-ahead log': kb('logged'),
    }).map(([measure, result]) => ({
      measure: `${measure}, for one task`,
      figures: `the mean of ${whole(calls)} tasks`,
      result,
      target: 'none',
      met: true,
    }));
  });
}
