/** One unpaid task for an agent that is not listed yet. Nothing is stored of it. */
import type { TestTask, Trial } from '@a2a-hub/contracts/agents';
import { say } from '@a2a-hub/contracts/reasons';
import {
  type AgentVersion,
  checkValue,
  openAuth,
  type Overrides,
  type PreparedListing,
  pullsTasks,
  toolOf,
  versionOf,
} from '../agents/index.ts';
import { HubError, invalidField } from '../platform/errors.ts';
import { type Hub, perHub } from '../platform/hub.ts';
import { runTestTask } from './test-task.ts';

/** A trial holds its output in memory, outside the seats of real tasks. */
const OPEN_TRIALS_PER_TENANT = 3;
const EXAMPLES_TRIED = 3;
const GREETING = 'Hello. What can you do?';

const openTrials = perHub(() => new Map<string, number>());

/** The first of the card's own examples that its schema takes, or else a greeting, which for a tool is no arguments. */
async function sampleTask(version: AgentVersion, tenantId: string): Promise<TestTask> {
  const { inputSchema, examples } = version;
  const ofSchema: unknown = typeof inputSchema === 'object' && inputSchema?.examples;
  const samples = [...(Array.isArray(ofSchema) ? (ofSchema as TestTask['input'][]) : []), ...examples].slice(
    0,
    EXAMPLES_TRIED,
  );
  for (const input of [...samples, toolOf(version.connection) ? {} : GREETING]) {
    if ((await checkValue(version, 'input', input, tenantId)).length === 0) return { input };
  }
  throw invalidField('test_task.input', say('no_example_fits'));
}

export async function tryUnlisted(hub: Hub, listing: PreparedListing, signal?: AbortSignal): Promise<Trial> {
  const { agent, signingSecret } = listing;
  const version = versionOf(listing.version);
  if (pullsTasks(version.connection)) {
    throw invalidField('trial', say('pull_takes_no_trial'));
  }
  const test = (JSON.parse(agent.overrides) as Overrides).test_task ?? (await sampleTask(version, agent.tenant_id));
  const open = openTrials(hub);
  const running = open.get(agent.tenant_id) ?? 0;
  if (running >= OPEN_TRIALS_PER_TENANT) {
    const detail = say('too_many_trials', { limit: OPEN_TRIALS_PER_TENANT });
    throw new HubError('rate_limited', detail, { retry_after_seconds: 5 });
  }
  open.set(agent.tenant_id, running + 1);
  try {
    const contact = { version, auth: openAuth(hub, agent), signingSecret };
    // The price is often set after the trial, so an empty answer fails it in any case.
    return await runTestTask(hub, contact, test, { paid: true, ownerId: agent.tenant_id, abandoned: signal });
  } finally {
    const left = open.get(agent.tenant_id)! - 1;
    if (left > 0) open.set(agent.tenant_id, left);
    else open.delete(agent.tenant_id);
  }
}
