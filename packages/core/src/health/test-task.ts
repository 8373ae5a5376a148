/** The owner's test task. It goes through the agent's real connector, but is no task of the hub's and moves no money. */
import { setTimeout as sleep } from 'node:timers/promises';
import type { Reply } from '@a2a-hub/a2a/replies/answer';
import type { TestCallback, TestTask, Trial } from '@a2a-hub/contracts/agents';
import { type ArtifactChunk, textOf, toParts } from '@a2a-hub/contracts/content';
import { LIMITS } from '@a2a-hub/contracts/limits';
import { saidOf, say } from '@a2a-hub/contracts/reasons';
import type { TaskError } from '@a2a-hub/contracts/tasks';
import type { Contact } from '../agents/index.ts';
import { fillReservation, findReservation, releaseReservation, tryReserve } from '../platform/reservations.ts';
import { later, SECOND_MS } from '../platform/clock.ts';
import { HubError } from '../platform/errors.ts';
import type { Hub } from '../platform/hub.ts';
import { newId } from '../platform/ids.ts';
import { isSameSecret } from '../platform/vault.ts';
import { checkedAnswer, OUTPUT_ARTIFACT_ID, readAnswer } from '../tasks/index.ts';
import { type Assignment, type Connector, connectorOfKind, contactForTask } from '../connectors/index.ts';
import { missingChunks } from '../dispatch/index.ts';
import { adviceOn } from './advice.ts';

const TEST_TIMEOUT_MS = 60 * SECOND_MS;
const CALLBACK_POLL_MS = 200;
/** Enough for the connector to turn from a stream that crashes to the plain send. */
const TRIES = 3;
const RETRY_MS = 200;
const TOO_LATE = {
  code: 'deadline_exceeded',
  ...say('test_too_slow', { seconds: TEST_TIMEOUT_MS / SECOND_MS }),
};
const TOO_LARGE = { code: 'too_large', ...say('test_output_too_large') };
/** After these, the agent still has the task. */
const LEFT_OPEN = [TOO_LATE.code, TOO_LARGE.code, 'input_required', 'auth_required'];

interface TestTerms {
  /** Holds the agent to what a paid task asks of it. */
  paid: boolean;
  /** The tenant in whose turn the output is checked. */
  ownerId: string;
  /** Ends the test when nobody waits for it any more. */
  abandoned?: AbortSignal | undefined;
}

/** An agent that makes an offer has shown that it works, as far as an unpaid task can. */
type Outcome = { reply: Reply } | { error: TaskError } | { offered: true };

function callbackToken(hub: Hub, taskId: string): string {
  return `tst_${hub.vault.mac('test-task', taskId)}`;
}

/** The callback may reach any process, so it is passed on through a short-lived row. */
function mailboxOf(taskId: string): string {
  return `test-task:${taskId}`;
}

/** The agent is told that its own owner is calling. */
export function testAssignment(
  hub: Hub,
  contact: Contact,
  test: TestTask,
  ownerId: string,
): Assignment & { contact: Contact } {
  const { version } = contact;
  const taskId = newId('test');
  // The price, so that an agent which declines work below it takes the test.
  const { model, rate, currency } = version.pricing;
  const budget = { amount: model === 'per_task' ? rate : '1.00', currency };
  const hired = {
    agentId: version.agentId,
    ownerId,
    taskId,
    requester: { tenantId: ownerId, onBehalfOf: null, credentials: null },
  };
  return {
    ...hired,
    versionId: version.id,
    contact: contactForTask(hub, contact, hired),
    contextId: taskId,
    type: test.type ?? version.skillTags[0] ?? '',
    attempt: 1,
    message: { messageId: taskId, parts: toParts(test.input) },
    metadata: null,
    extensions: version.profile.extensions.filter(({ required }) => required).map(({ uri }) => uri),
    budget,
    maxPayout: budget,
    deadline: later(hub.clock.now(), TEST_TIMEOUT_MS),
    callback: () => ({
      url: `${hub.settings.HUB_PUBLIC_URL}/a2a/v1/test-tasks/${taskId}/complete`,
      token: callbackToken(hub, taskId),
    }),
    upstream: { taskId: null, contextId: null },
  };
}

function stoppedWith(code: string, words: string): TaskError {
  return { code, ...say(code === 'agent_failed' ? 'test_agent_failed' : 'test_agent_asked', { words }) };
}

/** Takes what an agent posts to a test task's callback. The first outcome counts. */
export async function receiveTestCallback(
  hub: Hub,
  token: string,
  { test_id: taskId, action }: { test_id: string; action: 'complete' | 'progress' | 'offer' | 'fail' },
  body: TestCallback,
): Promise<{ task_id: string }> {
  if (!isSameSecret(token, callbackToken(hub, taskId))) {
    throw new HubError('unauthenticated', "Send the test task's `callback.token` as a bearer token.");
  }
  if (action === 'offer') await fillReservation(hub, mailboxOf(taskId), JSON.stringify({ offered: true }));
  else if (action !== 'progress' || body.input_required) {
    const error = stoppedWith(action === 'fail' ? 'agent_failed' : 'input_required', body.message ?? '');
    const chunks = [{ artifact: { artifactId: OUTPUT_ARTIFACT_ID, parts: toParts(body.output) } }];
    const outcome: Outcome = action === 'complete' ? { reply: { chunks, explicit: true } } : { error };
    await fillReservation(hub, mailboxOf(taskId), JSON.stringify(outcome));
  }
  return { task_id: taskId };
}

async function awaitCallback(hub: Hub, taskId: string, signal: AbortSignal): Promise<Outcome | null> {
  for (; !signal.aborted; await sleep(CALLBACK_POLL_MS)) {
    const posted = (await findReservation(hub, mailboxOf(taskId)))?.value;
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
  let bytes = 0;
  let tries = 1;
  while (!signal.aborted) {
    const isNamed = assignment.upstream.taskId !== null;
    if (!isNamed) chunks = [];
    const step = isNamed ? connector.follow : connector.send;
    for await (const report of step(hub, assignment, signal)) {
      switch (report.kind) {
        case 'accepted':
          assignment.upstream.taskId = report.upstreamTaskId ?? assignment.upstream.taskId;
          break;
        case 'progress':
          break;
        case 'chunk':
        case 'snapshot':
          for (const chunk of report.kind === 'chunk' ? [report.chunk] : missingChunks(chunks, report.artifacts)) {
            bytes += Buffer.byteLength(JSON.stringify(chunk));
            if (bytes > LIMITS.contentBytesPerTask) return { error: TOO_LARGE };
            chunks.push(chunk);
          }
          break;
        case 'completed':
          return { reply: { chunks, closing: report.message, lone: report.lone, cut: report.cut } };
        case 'waiting':
          if (report.pollAfterMs === undefined) return awaitCallback(hub, assignment.taskId, signal);
          await sleep(Math.min(report.pollAfterMs, 2 * SECOND_MS));
          break;
        case 'offer':
          return { offered: true };
        case 'input_required':
        case 'auth_required':
          return { error: stoppedWith(report.kind, textOf(report.message.parts)) };
        case 'unavailable':
          if (tries++ === TRIES) return { error: { code: 'agent_unavailable', ...saidOf(report.reason) } };
          await sleep(RETRY_MS);
          break;
        default:
          return { error: { code: report.code, ...saidOf(report.reason) } };
      }
    }
  }
  return null;
}

async function judge(
  { version }: Contact,
  { expect }: TestTask,
  reply: Reply,
  { paid, ownerId }: TestTerms,
): Promise<{ output?: unknown; error?: TaskError }> {
  try {
    const { output } = await checkedAnswer(version, reply, { paid, senderId: ownerId });
    const text = typeof output === 'string' ? output : JSON.stringify(output);
    if (!expect || text.includes(expect)) return { output };
    const said = say('test_output_unexpected', { expected: expect, start: text.slice(0, 200) });
    return { output, error: { code: 'output_unexpected', ...said } };
  } catch (error) {
    if (!(error instanceof HubError && error.code.startsWith('output_'))) throw error;
    const { output, missing } = readAnswer(version, reply);
    return { output: missing ? undefined : output, error: { code: error.code, ...saidOf(error) } };
  }
}

function withAdvice(error: TaskError): Trial['error'] {
  const { message, why } = adviceOn(error.code);
  return { ...error, advice: message, advice_why: why };
}

export async function runTestTask(hub: Hub, contact: Contact, test: TestTask, terms: TestTerms): Promise<Trial> {
  const startedMs = performance.now();
  const assignment = testAssignment(hub, contact, test, terms.ownerId);
  const connector = connectorOfKind(contact.version.connection);
  const key = mailboxOf(assignment.taskId);
  await tryReserve(hub, key, assignment.deadline);
  const stop = new AbortController();
  const timer = setTimeout(() => stop.abort(), TEST_TIMEOUT_MS);
  const signal = terms.abandoned ? AbortSignal.any([stop.signal, terms.abandoned]) : stop.signal;
  const outcome = (await outcomeOf(hub, connector, assignment, signal).finally(() => clearTimeout(timer))) ?? {
    error: TOO_LATE,
  };
  await releaseReservation(hub, key);

  const { output, error } =
    'reply' in outcome
      ? await judge(contact, test, outcome.reply, terms)
      : { error: undefined, ...outcome, output: undefined };
  if ('offered' in outcome || (error && LEFT_OPEN.includes(error.code)))
    await connector.cancel(hub, assignment, AbortSignal.timeout(5 * SECOND_MS));
  return {
    ok: !error,
    input: test.input,
    output,
    error: error ? withAdvice(error) : null,
    duration_ms: Math.round(performance.now() - startedMs),
  };
}
