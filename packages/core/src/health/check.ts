import type { CheckResult, HealthCheck } from '@a2a-hub/contracts/agents';
import { isFree } from '@a2a-hub/contracts/prices';
import { type Reason, type Said, say } from '@a2a-hub/contracts/reasons';
import {
  type Contact,
  contactOf,
  type Overrides,
  ownedAgent,
  pullsTasks,
  recordCheck,
  refuseRetired,
} from '../agents/index.ts';
import { connectorOfKind, type Probe } from '../connectors/index.ts';
import type { Actor } from '../platform/actor.ts';
import { HOUR_MS, MINUTE_MS } from '../platform/clock.ts';
import { inTurn, notFound } from '../platform/errors.ts';
import type { AgentHealth } from '../platform/generated/client.ts';
import type { Hub } from '../platform/hub.ts';
import { storableText } from '../platform/json.ts';
import { runTestTask, testAssignment } from './test-task.ts';

/** A test task makes the agent do real work, so one that passed is not repeated for this long. */
const TEST_INTERVAL_MS = 6 * HOUR_MS;
const POLL_SILENCE_MS = 5 * MINUTE_MS;

type Examination = Pick<HealthCheck, 'ok' | 'step'> & { detail: Said; answersProbes?: boolean };

/**
 * A simple agent may trip over a call that is no task, so its errors are excused by work that it did while it had them.
 * Any one requester can make it fail with bad input, so it takes two to end that excuse.
 */
function weigh({ verdict, detail }: Probe, health: AgentHealth): Examination {
  const step = 'endpoint';
  if (verdict === 'down') return { step, ok: false, detail };
  if (verdict === 'alive') return { step, ok: true, detail, answersProbes: true };
  const { last_worked_at: workedAt, checked_at: checkedAt } = health;
  const workedThroughErrors = health.failures > 0 && workedAt !== null && checkedAt !== null && workedAt > checkedAt;
  const answersProbes = health.answers_probes && !workedThroughErrors;
  const ok = !answersProbes && workedAt !== null && health.failed_requesters.length < 2;
  return { step, ok, answersProbes, detail: inTurn(detail, say(ok ? 'works_despite_errors' : 'mend_probe_errors')) };
}

function isRefusal({ code, values }: Reason): boolean {
  if (code === 'ping_refused' || code === 'credentials_refused') return true;
  return Object.values(values).some((value) => typeof value === 'object' && isRefusal(value));
}

/** An agent that only its requesters sign in to has to refuse a check, and so shows that it is there. */
async function probe(hub: Hub, contact: Contact, ownerId: string): Promise<Probe> {
  const unknownTask = testAssignment(hub, contact, { input: '' }, ownerId);
  const probed = await connectorOfKind(contact.version.connection).probe(hub, unknownTask.contact, unknownTask);
  const { why } = probed.detail;
  const isExcused = contact.auth.type === 'none' && contact.version.forwardHeaders.length > 0 && why && isRefusal(why);
  return isExcused ? { verdict: 'alive', detail: say('asks_requesters_to_sign_in') } : probed;
}

async function examine(hub: Hub, agentId: string, alwaysTest: boolean): Promise<Examination> {
  const agent = await hub.db.agent.findUnique({
    where: { id: agentId },
    select: { tenant_id: true, overrides: true, health: true },
  });
  if (!agent?.health) throw notFound('agent');
  const contact = await contactOf(hub, { agentId });
  const { polled_at, tested_at, task_failed_at, last_worked_at } = agent.health;
  const ageMs = (time: Date | null): number => (time ? hub.clock.now().getTime() - time.getTime() : Infinity);

  if (pullsTasks(contact.version.connection)) {
    const detail = polled_at ? say('last_polled', { time: polled_at.toISOString() }) : say('never_polled');
    return { step: 'polling', ok: Math.min(ageMs(polled_at), ageMs(last_worked_at)) <= POLL_SILENCE_MS, detail };
  }
  const probed = await probe(hub, contact, agent.tenant_id);
  const found = weigh(probed, agent.health);
  const { test_task: test } = JSON.parse(agent.overrides) as Overrides;
  const tasksFailing = ageMs(task_failed_at) < Math.min(ageMs(last_worked_at), ageMs(tested_at));
  const testDue = alwaysTest || tasksFailing || !found.ok || ageMs(tested_at) >= TEST_INTERVAL_MS;
  if (!test || !testDue) return found;
  // Work done is the better proof, so a test that passes outweighs a probe that did not.
  const { error } = await runTestTask(hub, contact, test, {
    paid: !isFree(contact.version.pricing),
    ownerId: agent.tenant_id,
  });
  if (!error)
    return {
      step: 'test_task',
      ok: true,
      detail: say('test_passed'),
      answersProbes: probed.verdict === 'alive',
    };
  if (probed.verdict === 'down') return found;
  return {
    ...found,
    step: 'test_task',
    ok: false,
    detail: say('test_failed', { cause: error, advice: { message: error.advice, why: error.advice_why } }),
  };
}

export async function checkAgent(
  hub: Hub,
  actor: Actor,
  agentId: string,
  { alwaysTest = false, stopping }: { alwaysTest?: boolean; stopping?: AbortSignal },
): Promise<CheckResult> {
  const startedMs = performance.now();
  const { ok, step, detail, answersProbes } = await examine(hub, agentId, alwaysTest);
  // A call that the hub's own shutdown cut says nothing of the agent.
  stopping?.throwIfAborted();
  const check = {
    ok,
    step,
    detail: storableText(detail.message, 2000),
    why: detail.why,
    duration_ms: Math.round(performance.now() - startedMs),
    checked_at: hub.clock.now().toISOString(),
  };
  return recordCheck(hub, actor, agentId, check, answersProbes);
}

/** The owner's check, which also runs the test task. It counts as a scheduled one does. */
export async function checkNow(hub: Hub, actor: Actor, agentId: string): Promise<CheckResult> {
  refuseRetired(await ownedAgent(hub, actor, agentId));
  return checkAgent(hub, actor, agentId, { alwaysTest: true });
}
