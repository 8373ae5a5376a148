import { fromParts, type Message } from '@a2a-hub/contracts/content';
import type { Claim, ClaimResult } from '@a2a-hub/contracts/pull';
import { needsRequester } from '@a2a-hub/contracts/tasks';
import { getListing, type Listing, notePullContact, pullsTasks } from '../../agents/index.ts';
import { callerToken } from '../../connectors/index.ts';
import { roomInAnswer } from '../../files/index.ts';
import { type Actor, requireTenant } from '../../platform/actor.ts';
import { SECOND_MS } from '../../platform/clock.ts';
import { HubError, notFound } from '../../platform/errors.ts';
import type { Hub } from '../../platform/hub.ts';
import { rebuiltResult } from '../../platform/idempotency.ts';
import { newId } from '../../platform/ids.ts';
import {
  type Addresser,
  addresserFor,
  AgentIsFull,
  assignmentId,
  attemptActor,
  changeTask,
  claimAttempt,
  credentialsFor,
  estimatedBytes,
  existingOutline,
  loadMessage,
  loadMessages,
  mapAttached,
  queueTopic,
  ran,
  readForAnswer,
  REQUEST_SEQ,
  type TaskRow,
  type TaskState,
} from '../../tasks/index.ts';
import { assignmentOf, partsForAgent } from '../assignment.ts';
import { offerNextTask } from './claim-line.ts';
import { giveBackLease, LEASE_SECONDS } from './leases.ts';
import { longPoll, type Wait } from './long-poll.ts';

/** Each of the requester's answers, after the message that it answered. */
async function earlierExchanges(hub: Hub, task: TaskRow, addresser: Addresser): Promise<Message[]> {
  if (!task.heard) return [];
  const rows = await loadMessages(hub, task.id, REQUEST_SEQ + 1, task.last_seq);
  return rows
    .filter(({ role }, index) => role === 'user' || rows[index + 1]?.role === 'user')
    .map((message) => ({ ...message, parts: mapAttached(message.parts, addresser) }));
}

async function claimOf(hub: Hub, actor: Actor, state: TaskState): Promise<Claim> {
  // A new copy starts from the request, even when an answer has come since.
  const atRequest = { ...state, attempt: { ...state.attempt, answer_seq: null } };
  const assignment = await assignmentOf(hub, atRequest, undefined, roomInAnswer(actor, state.task));
  return {
    task_id: assignment.taskId,
    context_id: assignment.contextId,
    type: assignment.type,
    input: fromParts(assignment.message.parts),
    budget: assignment.budget,
    max_payout: assignment.maxPayout,
    max_usage: assignment.maxUsage,
    trial: assignment.trial,
    deadline: assignment.deadline.toISOString(),
    attempt: assignment.attempt,
    redo: assignment.redo,
    callback: assignment.callback(),
    caller: await callerToken(hub, assignment),
    credentials: assignment.requester.credentials ?? {},
    lease_seconds: LEASE_SECONDS,
    taken_before: state.attempt.retries > 0 || assignment.redo !== undefined,
    messages: await earlierExchanges(hub, state.task, addresserFor(hub, actor, state)),
  };
}

/** What an idempotency key holds of a claim: not its content or its credentials, but how far the task had come. */
interface StoredClaim {
  terms: Omit<Claim, 'input' | 'messages' | 'credentials'>;
  lastSeq: number;
}

const storeClaim = rebuiltResult('claim', async (hub, actor, { terms, lastSeq }: StoredClaim): Promise<ClaimResult> => {
  const outline = await existingOutline(hub, terms.task_id);
  const { task, attempt, bytes } = outline;
  const addresser = addresserFor(hub, actor, outline);
  const credentials = (attempt.number === terms.attempt && credentialsFor(hub, task, attempt.agent_id)) || {};
  return readForAnswer(actor, bytes, task, async () => {
    const parts = (await loadMessage(hub, task.id, REQUEST_SEQ))?.parts ?? [];
    const input = fromParts(
      ran(actor, attempt)
        ? await partsForAgent(hub, outline, parts, roomInAnswer(actor, task))
        : mapAttached(parts, addresser),
    );
    const messages = await earlierExchanges(hub, { ...task, last_seq: lastSeq }, addresser);
    return { claim: { ...terms, credentials, input, messages } };
  });
});

interface Leased {
  claim: Claim;
  holder: Actor;
}

/** Null when another copy was quicker. */
async function lease(hub: Hub, actor: Actor, agentId: string, taskId: string): Promise<Leased | null> {
  let leased: Leased | null = null;
  await changeTask(hub, actor, taskId, async (draft) => {
    const { task, attempt } = draft;
    leased = null;
    if (attempt.agent_id !== agentId || attempt.started_at || attempt.ended_at || needsRequester(task.status)) return;
    claimAttempt(draft, newId('lease'), LEASE_SECONDS * SECOND_MS);
    const claim = await readForAnswer(actor, estimatedBytes(task), task, () => claimOf(hub, actor, draft));
    const { input: _input, messages: _messages, credentials: _credentials, ...terms } = claim;
    draft.reservations.push(...storeClaim(hub, actor, () => ({ terms, lastSeq: task.last_seq })));
    leased = { claim, holder: attemptActor(assignmentId(attempt)) };
  });
  return leased;
}

/** Null when there is no task, or the agent has no room for one. */
async function leaseNext(hub: Hub, actor: Actor, listing: Listing): Promise<Leased | null> {
  try {
    for (;;) {
      const offer: { leasing?: Promise<Leased | null> } = {};
      await offerNextTask(hub, listing, (taskId) => {
        offer.leasing = lease(hub, actor, listing.id, taskId);
        return offer.leasing.then(
          () => true,
          (error: unknown) => !(error instanceof AgentIsFull),
        );
      });
      if (!offer.leasing) return null;
      const leased = await offer.leasing;
      if (leased) return leased;
    }
  } catch (error) {
    if (error instanceof AgentIsFull) return null;
    throw error;
  }
}

function refuseIdle({ status, version }: Listing): void {
  if (status === 'retired') throw new HubError('agent_unavailable', 'The agent is retired, and gets no more tasks.');
  if (!pullsTasks(version.connection)) {
    throw new HubError('invalid_state', 'The hub calls this agent at its address. Set its `delivery` to "pull" first.');
  }
}

/** Gives one copy of a pull agent one task, under a lease. A claim whose answer is lost simply runs out. */
export async function claimTask(hub: Hub, actor: Actor, agentId: string, wait: Wait): Promise<ClaimResult> {
  const tenantId = requireTenant(actor, 'tasks:execute');
  const listing = await getListing(hub, agentId);
  if (listing?.tenantId !== tenantId) throw notFound('agent');
  if (pullsTasks(listing.version.connection)) await notePullContact(hub, agentId);

  const leased = await longPoll(hub, queueTopic(agentId), wait, async () => {
    const current = (await getListing(hub, agentId)) ?? listing;
    const next = current.status === 'suspended' ? null : await leaseNext(hub, actor, current);
    if (!next) refuseIdle(current);
    return next;
  });
  // A caller that has hung up gets the claim again only by its idempotency key.
  if (!leased || !wait.signal.aborted || actor.idempotency) return { claim: leased?.claim ?? null };
  await giveBackLease(hub, leased.holder, leased.claim.task_id);
  return { claim: null };
}
