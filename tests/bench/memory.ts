import { once } from 'node:events';
import { get, type IncomingMessage } from 'node:http';
import { text } from 'node:stream/consumers';
import { setTimeout as sleep } from 'node:timers/promises';
import { bodyOf, eventually } from '../support/hub.ts';
import { atMost, whole } from './findings.ts';
import { drive, median } from './load.ts';
import { CONNECTIONS, type Rig, withRig } from './rig.ts';

const STREAMS = 5000;

/** Makes the hub process print its memory after a full collection, on a signal. */
export const MEMORY_PROBE = [
  '--expose-gc',
  '--import=data:text/javascript,process.on("SIGUSR2",()=>{gc();gc();console.log("memory",JSON.stringify(process.memoryUsage()))})',
];

export async function memoryOf({ hub }: Rig): Promise<NodeJS.MemoryUsage> {
  const readings = () => [...hub.output().matchAll(/^memory (.*)\n/gm)];
  const earlier = readings().length;
  hub.child.kill('SIGUSR2');
  return JSON.parse(await eventually(() => readings()[earlier]?.[1] ?? null));
}

async function inGroups<Item, Result>(items: Item[], work: (item: Item) => Promise<Result>) {
  const results: Result[] = [];
  for (let start = 0; start < items.length; start += 50) {
    results.push(...(await Promise.all(items.slice(start, start + 50).map(work))));
  }
  return results;
}

/** The fewest connections that were at work in any of several looks: one that a stream held would be in all. */
async function heldConnections({ database }: Rig) {
  const counts = [];
  for (let look = 0; look < 10; look++) {
    const { rows } = await database.query(`SELECT count(*) FROM pg_stat_activity
      WHERE backend_type = 'client backend' AND state <> 'idle' AND pid <> pg_backend_pid()`);
    counts.push(Number(rows[0].count));
    await sleep(100);
  }
  return Math.min(...counts);
}

async function measureStreams(rig: Rig) {
  const { requester } = rig.pairs[0]!;
  const card = { agent_name: 'Asleep', description: 'Claims nothing.', skills: ['wait'], delivery: 'pull' };
  const terms = { input_schema: {}, output_schema: {}, pricing: { model: 'per_task', rate: 0.01, currency: 'USD' } };
  const { agent_id } = bodyOf(await requester.post('/agents', { ...card, ...terms }));
  const taskIds = await inGroups(
    Array.from({ length: STREAMS }, (_, input) => ({ agent_id, input })),
    async (order) => bodyOf(await requester.post('/tasks/send', order)).task_id as string,
  );
  // The memory that the sends needed goes back to the system first, so that the streams cannot hide in it.
  await memoryOf(rig);
  await sleep(20_000);
  const before = await memoryOf(rig);
  const streams = await inGroups(taskIds, async (id) => {
    const request = get(`${rig.hub.url}/a2a/v1/tasks/${id}/events`, { headers: requester.headers });
    const [response] = (await once(request, 'response')) as [IncomingMessage];
    return { whole: text(response) };
  });
  await sleep(20_000);
  const [after, held] = [await memoryOf(rig), await heldConnections(rig)];
  await inGroups(taskIds, (id) => requester.post(`/tasks/${id}/cancel`));
  for (const stream of streams) {
    if (!(await stream.whole).includes('event: task.canceled')) throw new Error('A stream missed the end of its task.');
  }

  const each = (bytes: (memory: NodeJS.MemoryUsage) => number) => (bytes(after) - bytes(before)) / STREAMS / 1000;
  const [resident, live] = [each(({ rss }) => rss), each(({ heapUsed, external }) => heapUsed + external)];
  return [
    {
      measure: `Memory for each of ${whole(STREAMS)} open streams`,
      figures: `${resident.toFixed(1)} KB resident, ${live.toFixed(1)} KB of live objects`,
      ...atMost(50, Math.max(resident, live), ' KB'),
    },
    { measure: 'Database connections that they hold', figures: '', result: `${held}`, target: 'none', met: held === 0 },
  ];
}

export async function* benchStreams() {
  yield* await withRig({ nodeArgs: MEMORY_PROBE }, measureStreams);
}

export async function* benchSoak(minutes: number) {
  yield await withRig({ redis: true }, async (rig) => {
    const samples: number[] = [];
    const sampler = setInterval(() => samples.push(rig.residentBytes() / 1e6), 1000);
    const { calls } = await drive(rig.manyPairs, CONNECTIONS, minutes * 60).finally(() => clearInterval(sampler));
    const [early, late] = [median(samples.slice(50, 60)), median(samples.slice(-10))];
    return {
      measure: `Memory after ${minutes} minutes at full load`,
      figures: `${whole(late)} MB after ${whole(calls)} tasks, against ${whole(early)} MB after one minute`,
      ...atMost(1.2, late / early),
    };
  });
}
