import { bodyOf } from '../../support/hub.ts';
import { startPostgres } from '../../support/postgres.ts';
import { atMost, type Finding, whole } from '../findings.ts';
import { BURDENS } from './burdens.ts';
import { FLOODS } from './floods.ts';
import { FREEZES } from './freezes.ts';
import { OUTAGES } from './outages.ts';
import { atRate, lasting, overConnections, together } from './pace.ts';
import type { Timings } from './quiet-process.ts';
import { type Abuse, type Scene, startQuietTenant, withScene } from './scene.ts';

const ABUSES: Record<string, Abuse> = { ...FLOODS, ...BURDENS, ...FREEZES };
export const ABUSE_NAMES = [...Object.keys(ABUSES), ...Object.keys(OUTAGES)];

const SLOWDOWN = 3;
const WARM_UP_TASKS = 300;
const ORDINARY_SECONDS = 6;
/** An ordinary load that slows tasks this much has swamped the machine, and would let any abuse pass. */
const SWAMPED_MS = 1000;

function p95(values: number[]) {
  return values.toSorted((a, b) => a - b)[Math.ceil(values.length * 0.95) - 1] ?? Infinity;
}

function slowdownOf(kind: 'taskMs' | 'webhookMs', ordinary: Timings, abused: Timings) {
  const [usual, now] = [p95(ordinary[kind]), p95(abused[kind])];
  return { ratio: now / usual, text: `${whole(now)} against ${whole(usual)} ms` };
}

function compare({ measure, perSecond }: Abuse, ordinary: Timings, abused: Timings): Finding {
  const tasks = slowdownOf('taskMs', ordinary, abused);
  const webhooks = slowdownOf('webhookMs', ordinary, abused);
  const errors = [...ordinary.errors, ...abused.errors];
  const failures = errors.length > 0 ? `; ${errors.length} errors, such as: ${errors[0]}` : '';
  const isSwamped = p95(ordinary.taskMs) > SWAMPED_MS;
  const slowdown = atMost(SLOWDOWN, Math.max(tasks.ratio, webhooks.ratio));
  return {
    measure,
    figures: `at ${perSecond} a second: tasks ${tasks.text}, webhooks ${webhooks.text}${failures}${isSwamped ? '; the machine is too busy' : ''}`,
    ...slowdown,
    met: slowdown.met && errors.length === 0 && !isSwamped,
  };
}

async function standBeside(scene: Scene, abuse: Abuse) {
  const [timeQuietTenant, { agent_id }] = await Promise.all([startQuietTenant(scene), scene.seller()]);
  const terms = { agent_id, input: 'Hello.', acceptance: 'instant' };
  const hire = overConnections(32, async () => bodyOf(await scene.noisy.post('/tasks/send?wait=30', terms)));
  await timeQuietTenant(() => together(WARM_UP_TASKS, hire));
  const ordinary = await timeQuietTenant(() => atRate(abuse.perSecond, lasting(ORDINARY_SECONDS), hire));
  return compare(abuse, ordinary, await timeQuietTenant(await abuse.prepare(scene)));
}

/** Each abuse beside a quiet tenant, against an ordinary load on the same hub. */
export async function* benchNeighbours(names = ABUSE_NAMES): AsyncIterable<Finding> {
  const postgres = await startPostgres({ settings: { shared_buffers: '256MB', random_page_cost: '1.1' } });
  try {
    for (const name of names) {
      const abuse = ABUSES[name];
      const finding = abuse ? withScene(postgres, (scene) => standBeside(scene, abuse)) : OUTAGES[name]!(postgres);
      yield await finding.catch(({ message }: Error) => ({
        measure: abuse?.measure ?? name,
        figures: message,
        result: 'none',
        target: 'it runs to its end',
        met: false,
      }));
    }
  } finally {
    await postgres.remove();
  }
}
