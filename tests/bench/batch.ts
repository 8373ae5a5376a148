import { setTimeout as sleep } from 'node:timers/promises';
import { HubClient } from '@a2a-hub/sdk';
import { atLeast, atMost, type Finding, whole } from './findings.ts';
import { drive, TEXT } from './load.ts';
import { MEMORY_PROBE, memoryOf } from './memory.ts';
import { CONNECTIONS, type Rig, withRig } from './rig.ts';

/** Runs a batch from a CSV file to its results, and takes the time from the upload to its end. */
async function runBatch(rig: Rig, rows: number) {
  const { requester, agentId } = rig.pairs[0]!;
  const hub = new HubClient({ url: rig.hub.url, apiKey: requester.apiKey });
  const { project_id } = await hub.projects.create({ name: 'Benchmark', budget: rows });
  const lines = Array.from({ length: rows }, (_, row) => `${row},${TEXT}\n`);
  const startMs = performance.now();
  const { file_id } = await hub.files.upload(new File(['row,text\n', ...lines], 'rows.csv', { type: 'text/csv' }));
  const terms = { agent_id: agentId, file_id, concurrency: CONNECTIONS, acceptance: 'instant' } as const;
  const { batch_id } = await hub.batches.create(project_id, terms);
  await hub.batches.follow(batch_id);
  const perSecond = rows / ((performance.now() - startMs) / 1000);
  let completed = 0;
  for await (const { status } of hub.batches.results(batch_id)) completed += Number(status === 'completed');
  if (completed !== rows) throw new Error(`Only ${completed} of ${rows} rows completed.`);
  return perSecond;
}

/** The most megabytes of live objects in the hub during the work. */
async function peakDuring(rig: Rig, work: Promise<unknown>) {
  const ended = work.then(() => true);
  let peak = 0;
  do {
    const { heapUsed, external } = await memoryOf(rig);
    peak = Math.max(peak, (heapUsed + external) / 1e6);
  } while (!(await Promise.race([ended, sleep(1000, false)])));
  return peak;
}

async function measureBatch(rig: Rig, seconds: number, rows: number): Promise<Finding[]> {
  const singly = async () => (await drive(rig.onePair, CONNECTIONS, seconds)).perSecond;
  const small = await peakDuring(rig, runBatch(rig, Math.ceil(rows / 10)));
  // The probe's collections would slow the batch, so memory and speed are taken from different runs.
  const large = await peakDuring(rig, runBatch(rig, rows));
  const [before, batched, after] = [await singly(), await runBatch(rig, rows), await singly()];
  const single = (before + after) / 2;
  await rig.requireBalancedBooks();
  return [
    {
      measure: `Rows a second in a batch of ${whole(rows)}`,
      figures: `${whole(batched)} against ${whole(single)} single sends`,
      ...atLeast(0.8, batched / single),
    },
    {
      measure: `Live objects during a batch of ${whole(rows)}`,
      figures: `${whole(large)} MB against ${whole(small)} MB for a tenth of the rows`,
      ...atMost(1.2, large / small),
    },
  ];
}

export async function* benchBatch(seconds: number, rows: number) {
  yield* await withRig({ redis: true, nodeArgs: MEMORY_PROBE }, (rig) => measureBatch(rig, seconds, rows));
}
