/** The owner's test task. It goes through the agent's real connector, but is no task of the hub's and moves no money. */
import { setTimeout as sleep } from 'node:timers/promises';
import type { TestCallback, TestTask } from '@a2a-hub/contracts/agents';
import { type ArtifactChunk, fromParts, outputOf, toParts } from '@a2a-hub/contracts/content';
import type { Listing } from '../../agents/listings.ts';
import { checkValue } from '../../agents/schemas.ts';
import { findClaim } from '../../platform/claims.ts';
import { later, SECOND_MS } from '../../platform/clock.ts';
import { HubError } from '../../platform/errors.ts';
import type { Hub } from '../../platform/hub.ts';
import { newId } from '../../platform/ids.ts';
import { isSameSecret } from '../../platform/vault.ts';
import { a2aConnector } from '../a2a/connector.ts';
import type { Assignment, Connector } from '../connector.ts';
import { hubCardConnector } from '../hub-card/connector.ts';
import type { Finding } from './probe.ts';

const TEST_TIMEOUT_MS = 60 * SECOND_MS;
const CALLBACK_POLL_MS = 200;
const MAX_CHUNKS = 10_000;

type Outcome = { output: unknown } | { problem: string };

function callbackToken(hub: Hub, taskId: string): string {
  return `tst_${hub.vault.mac('test-task', taskId)}`;
}

/** The callback may reach any process, so it is passed on through a short-lived row. */
function mailboxOf(taskId: string): string {
  return `test-task:${taskId}`;
}

export function testAssignment(hub: Hub, { id: agentId, version }: Listing, test: TestTask): Assignment {
  const taskId = newId('test');
  // The price, so that an agent which declines work below it takes the test.
  const { model, rate, currency } = version.pricing;
  const budget = { amount: model === 'per_task' ? rate : '1.00', currency };
  return {
    agentId,
    versionId: version.id,
    taskId,
    contextId: taskId,
    type: test.type ?? version.skillTags[0] ?? '',
    attempt: 1,
    message: { messageId: taskId, parts: toParts(test.input) },
    metadata: null,
    extensions: version.profile.extensions.filter(({ required }) => required).map(({ uri }) => uri),
    budget,
    maxPayout: budget,
    deadline: later(hub.clock.now(), TEST_TIMEOUT_MS),
    callback: {
      url: `${hub.settings.HUB_PUBLIC_URL}/a2a/v1/test-tasks/${taskId}/complete`,
      token: callbackToken(hub, taskId),
    },
    upstream: { taskId: null, contextId: null },
  };
}

/** Takes what an agent posts to a test task's callback. The first outcome counts. */
export async function receiveTestCallback(
  hub: Hub,
  token: string,
  { test_id: taskId, action }: { test_id: string; action: 'complete' | 'progress' | 'fail' },
  body: TestCallback,
): Promise<{ task_id: string }> {
  if (!isSameSecret(token, callbackToken(hub, taskId))) {
    throw new HubError('unauthenticated', "Send the test task's `callback.token` as a bearer token.");
  }
  if (action !== 'progress' || body.input_required) {
    const said = `It ${action === 'fail' ? 'failed' : 'asked a question'}: ${body.message ?? ''}`;
    const outcome: Outcome = action === 'complete' ? { output: body.output ?? null } : { problem: said };
    await hub.db.claim.updateMany({
      where: { key: mailboxOf(taskId), value: null },
      data: { value: JSON.stringify(outcome) },
    });
  }
  return { task_id: taskId };
}

async function awaitCallback(hub: Hub, taskId: string, signal: AbortSignal): Promise<Outcome | null> {
  for (; !signal.aborted; await sleep(CALLBACK_POLL_MS)) {
    const posted = (await findClaim(hub, mailboxOf(taskId)))?.value;
    if (posted) return JSON.parse(posted) as Outcome;
  }
  return null;
}

/** Null when the time ran out. */
async function outcomeOf(
  hub: Hub,
  connector: Connector,
  assignment: Assignment,
  signal: AbortSignal,
): Promise<Outcome | null> {
  let chunks: ArtifactChunk[] = [];
  for (let step = connector.send; !signal.aborted; step = connector.follow) {
    for await (const report of step(hub, assignment, signal)) {
      switch (report.kind) {
        case 'accepted':
          assignment.upstream.taskId = report.upstreamTaskId ?? assignment.upstream.taskId;
          break;
        case 'progress':
          break;
        case 'chunk':
          if (chunks.push(report.chunk) > MAX_CHUNKS) return { problem: 'Its output has too many pieces.' };
          break;
        case 'snapshot':
          chunks = report.artifacts.map((artifact) => ({ artifact }));
          break;
        case 'completed':
          return { output: chunks.length > 0 ? outputOf(chunks) : fromParts(report.message?.parts ?? []) };
        case 'waiting':
          if (report.pollAfterMs === undefined) return awaitCallback(hub, assignment.taskId, signal);
          await sleep(Math.min(report.pollAfterMs, 2 * SECOND_MS));
          break;
        case 'input_required':
        case 'auth_required':
          return { problem: `It stopped with ${report.kind}. Choose an input that it can finish unaided.` };
        default:
          return { problem: report.reason };
      }
    }
  }
  return null;
}

export async function runTestTask(hub: Hub, listing: Listing, test: TestTask): Promise<Finding> {
  const assignment = testAssignment(hub, listing, test);
  const connector = listing.version.connection.kind === 'a2a' ? a2aConnector : hubCardConnector;
  const key = mailboxOf(assignment.taskId);
  await hub.db.claim.create({ data: { key, expires_at: assignment.deadline } });
  const outcome = await outcomeOf(hub, connector, assignment, AbortSignal.timeout(TEST_TIMEOUT_MS));
  await hub.db.claim.deleteMany({ where: { key } });

  const failed = (problem: string): Finding => ({ ok: false, detail: `The test task did not pass. ${problem}` });
  if (!outcome) {
    await connector.cancel(hub, assignment, AbortSignal.timeout(5 * SECOND_MS));
    return failed(`It was not done within ${TEST_TIMEOUT_MS / SECOND_MS} seconds.`);
  }
  if ('problem' in outcome) return failed(outcome.problem);
  const [mistake] = await checkValue(listing.version, 'output', outcome.output);
  if (mistake) return failed(`${mistake.path}: ${mistake.message}`);
  const text = typeof outcome.output === 'string' ? outcome.output : JSON.stringify(outcome.output);
  if (test.expect && !text.includes(test.expect))
    return failed(`The output lacks "${test.expect}". It began: ${text.slice(0, 200)}`);
  return { ok: true, detail: 'It completed the test task.' };
}
