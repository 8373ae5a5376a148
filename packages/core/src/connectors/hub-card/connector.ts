import { hopsOf } from '@a2a-hub/a2a/market';
import { fromParts } from '@a2a-hub/contracts/content';
import { verdictIn } from '@a2a-hub/contracts/offers';
import { contactOf } from '../../agents/index.ts';
import type { OpenReply } from '../../platform/http.ts';
import type { Hub } from '../../platform/hub.ts';
import { sha256Hex } from '../../platform/json.ts';
import { threadTurnFor } from '../../platform/thread-turns.ts';
import { signatureHeaders } from '../../platform/webhook-signature.ts';
import { faultReport, isSuccess, mayPass, statusFault } from '../agent-fault.ts';
import type { Assignment, Connector, Report, Step } from '../connector.ts';
import { callAgent } from '../credentials.ts';
import { probe } from './probe.ts';
import { replyReports } from './reply.ts';

type Method = 'tasks/send' | 'tasks/input' | 'tasks/cancel' | 'tasks/get';

/** Well within the time that a call may take. */
const FOLLOW_SECONDS = 20;

function paramsOf(method: Method, assignment: Assignment): object {
  const sendsInput = method === 'tasks/send' || method === 'tasks/input';
  const input = sendsInput ? fromParts(assignment.message.parts) : undefined;
  // Only another hub names a task of its own.
  const { taskId: farTaskId } = assignment.upstream;
  if (farTaskId !== null)
    return { task_id: farTaskId, input, wait: method === 'tasks/get' ? FOLLOW_SECONDS : undefined };
  return {
    task_id: assignment.taskId,
    context_id: assignment.contextId,
    type: assignment.type,
    input,
    budget: assignment.budget,
    max_payout: assignment.maxPayout,
    max_usage: assignment.maxUsage,
    trial: assignment.trial,
    ...(method === 'tasks/input' && verdictIn(assignment.message)),
    deadline: assignment.deadline,
    attempt: assignment.attempt,
    redo: assignment.redo,
    callback: assignment.callback(),
    hops: hopsOf(assignment.metadata) || undefined,
  };
}

async function post(hub: Hub, method: Method, assignment: Assignment, signal: AbortSignal): Promise<OpenReply> {
  const { version, auth, signingSecret } = await contactOf(hub, assignment);
  const { connection } = version;
  if (connection.kind !== 'hub_card') throw new Error(`version ${version.id} is not of a hub card`);
  // A call that is made again keeps its id, by which the agent can tell.
  const id = `msg_${sha256Hex(`${method} ${assignment.taskId} ${assignment.message.messageId}`).slice(0, 32)}`;
  const body = JSON.stringify({ jsonrpc: '2.0', id, method, params: paramsOf(method, assignment) });
  const headers = {
    'content-type': 'application/json',
    accept: 'application/json',
    ...(assignment.upstream.taskId !== null && { 'idempotency-key': id }),
    ...signatureHeaders([signingSecret], id, body),
  };
  return callAgent(hub, auth, connection.endpoint, { method: 'POST', headers, body, signal });
}

function stepOf(method: Method): Step {
  return async function* (hub, assignment, signal) {
    let reports: Report[];
    try {
      const reply = await post(hub, method, assignment, signal);
      if (!isSuccess(reply)) {
        void reply.discard();
        throw statusFault(reply, hub.clock.now());
      }
      const body = await reply.read();
      await threadTurnFor(reply.party, body.length);
      reports = replyReports(body);
    } catch (error) {
      reports = [faultReport(error)];
    }
    if (!signal.aborted) yield* reports;
  };
}

export const hubCardConnector: Connector = {
  send: stepOf('tasks/send'),
  answer: stepOf('tasks/input'),
  /** An agent that has taken a task calls the hub, so only another hub is asked. */
  async *follow(hub, assignment, signal) {
    if (assignment.upstream.taskId === null) yield { kind: 'waiting' };
    else yield* stepOf('tasks/get')(hub, assignment, signal);
  },
  probe,
  async cancel(hub, assignment, signal) {
    try {
      const reply = await post(hub, 'tasks/cancel', assignment, signal);
      void reply.discard();
      return !mayPass(reply);
    } catch (error) {
      return faultReport(error).kind !== 'unavailable';
    }
  },
};
