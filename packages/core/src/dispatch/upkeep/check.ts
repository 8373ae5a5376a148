import type { CheckResult, HealthCheck } from '@a2a-hub/contracts/agents';
import type { Overrides } from '../../agents/draft.ts';
import { recordCheck } from '../../agents/health.ts';
import { getListing } from '../../agents/listings.ts';
import { ownedAgent, refuseRetired } from '../../agents/store.ts';
import type { Actor } from '../../platform/actor.ts';
import { HOUR_MS, MINUTE_MS } from '../../platform/clock.ts';
import { notFound } from '../../platform/errors.ts';
import type { Hub } from '../../platform/hub.ts';
import { storableText } from '../../platform/json.ts';
import { type Finding, probe } from './probe.ts';
import { runTestTask } from './test-task.ts';

/** A test task makes the agent do real work, so one that passed is not repeated for this long. */
const TEST_INTERVAL_MS = 6 * HOUR_MS;
const POLL_SILENCE_MS = 5 * MINUTE_MS;
/** For this long after a task failed to reach the agent, its own errors count against it. */
const SUSPICION_MS = HOUR_MS;

async function examine(hub: Hub, agentId: string, alwaysTest: boolean): Promise<Finding & Pick<HealthCheck, 'step'>> {
  const listing = await getListing(hub, agentId);
  const agent = await hub.db.agent.findUnique({ where: { id: agentId }, select: { overrides: true, health: true } });
  if (!listing || !agent?.health) throw notFound('agent');
  const { polled_at, tested_at, task_failed_at, last_worked_at } = agent.health;
  const ageMs = (time: Date | null): number => (time ? hub.clock.now().getTime() - time.getTime() : Infinity);

  if (listing.version.connection.kind === 'pull') {
    const detail = polled_at
      ? `It last asked for tasks at ${polled_at.toISOString()}.`
      : 'It has never asked for tasks. Start it.';
    return { step: 'polling', ok: Math.min(ageMs(polled_at), ageMs(last_worked_at)) <= POLL_SILENCE_MS, detail };
  }
  const tasksFailing = ageMs(task_failed_at) < Math.min(ageMs(last_worked_at), SUSPICION_MS);
  const found = await probe(hub, listing, tasksFailing);
  const { test_task: test } = JSON.parse(agent.overrides) as Overrides;
  const testDue = alwaysTest || tasksFailing || !found.ok || ageMs(tested_at) >= TEST_INTERVAL_MS;
  if (!test || !testDue) return { step: 'endpoint', ...found };
  // Work done is the better proof, so a test that passes outweighs a probe that did not.
  const tested = await runTestTask(hub, listing, test);
  return tested.ok || found.ok ? { step: 'test_task', ...tested } : { step: 'endpoint', ...found };
}

export async function checkAgent(
  hub: Hub,
  actor: Actor,
  agentId: string,
  { alwaysTest = false, stopping }: { alwaysTest?: boolean; stopping?: AbortSignal },
): Promise<CheckResult> {
  const startedMs = performance.now();
  const { ok, step, detail } = await examine(hub, agentId, alwaysTest);
  // A call that the hub's own shutdown cut says nothing of the agent.
  stopping?.throwIfAborted();
  return recordCheck(hub, actor, agentId, {
    ok,
    step,
    detail: storableText(detail, 2000),
    duration_ms: Math.round(performance.now() - startedMs),
    checked_at: hub.clock.now().toISOString(),
  });
}

/** The owner's check, which also runs the test task. It counts as a scheduled one does. */
export async function checkNow(hub: Hub, actor: Actor, agentId: string): Promise<CheckResult> {
  refuseRetired(await ownedAgent(hub, actor, agentId));
  return checkAgent(hub, actor, agentId, { alwaysTest: true });
}
