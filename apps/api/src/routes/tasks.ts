import { relayedTerms } from '@a2a-hub/a2a/market';
import { Id, pageOf } from '@a2a-hub/contracts/common';
import { toParts } from '@a2a-hub/contracts/content';
import {
  AcceptTerms,
  AddStatement,
  Cancellation,
  CancelTerms,
  ConcedeDispute,
  OpenDispute,
  ResolveDispute,
  Settlement,
} from '@a2a-hub/contracts/settlements';
import {
  AnswerTask,
  CompleteTask,
  FailTask,
  ListTasks,
  Quote,
  QuoteRequest,
  ReportProgress,
  SendTask,
  Task,
  type TaskEvent,
  TaskSummary,
  WaitQuery,
} from '@a2a-hub/contracts/tasks';
import { failTask } from '@a2a-hub/core/dispatch';
import { quoteTask } from '@a2a-hub/core/hiring';
import { sendTask } from '@a2a-hub/core/orders';
import type { Actor } from '@a2a-hub/core/platform/actor';
import { SECOND_MS } from '@a2a-hub/core/platform/clock';
import { parseOrRefuse } from '@a2a-hub/core/platform/errors';
import { mapItems } from '@a2a-hub/core/platform/iterators';
import {
  acceptTask,
  answerTask,
  cancelTask,
  completeTask,
  concedeDispute,
  disputeTask,
  followTask,
  getTask,
  getTaskAfterTurn,
  listTasks,
  quoteCancellation,
  reportProgress,
  reportProgressQuietly,
  resolveDispute,
  stateCase,
  turnIsOver,
  waitForTask,
} from '@a2a-hub/core/tasks';
import { z } from 'zod';
import { eventStream, minimalAnswer } from '../http/answers.ts';
import { preferences } from '../http/prefer.ts';
import { type Call, type Fields, type Route, route, type Sent } from '../http/route.ts';

const tag = 'Tasks';
const TaskPath = z.object({ task_id: Id });
const SettlementPath = z.object({ settlement_id: Id });

const READER = { scopes: ['read', 'tasks:send', 'tasks:execute'], operator: true, callbackToken: true } as const;
const REQUESTER = { scopes: ['tasks:send'] } as const;
const EXECUTOR = { scopes: ['tasks:execute'], callbackToken: true } as const;

export function awaitTurn(task: Task, call: Call<Actor, unknown, { wait: number }>): Task | Promise<Task> {
  const { hub, actor, query } = call;
  if (query.wait === 0 || turnIsOver(task.status)) return task;
  return waitForTask(hub, actor, task, call.signal, query.wait * SECOND_MS);
}

/** Another hub sends what it sends any hub-card agent. Its callback token is the same in each try, so it hires once. */
function asOwnSend(sent: Sent): Sent {
  const relayed = relayedTerms(sent.body);
  if (!relayed) return sent;
  const { task_id: _id, max_payout: _payout, attempt: _attempt, hops: _hops, callback, ...rest } = sent.body as Fields;
  const { token } = (callback ?? {}) as { token?: unknown };
  const idempotencyKey = sent.idempotencyKey ?? (typeof token === 'string' ? token : undefined);
  return { ...sent, body: { metadata: relayed.metadata, ...rest }, idempotencyKey };
}

const EventPosition = z.object({
  after: z.coerce
    .number<number | string>({ error: 'Give the id of the last event that you received.' })
    .int()
    .min(0)
    .default(0)
    .describe('Starts after this event, as the `Last-Event-ID` header does.'),
});

function asServerSent(events: AsyncIterable<TaskEvent>): AsyncIterable<{ id: string; event: string; data: unknown }> {
  return mapItems(events, (event) => ({ id: String(event.id), event: event.type, data: event }));
}

export const routes: Route[] = [
  route({
    method: 'POST',
    path: '/tasks/send',
    summary: 'Send a task',
    description: 'Holds the money and hands the task to the named agent, or to the best one that has the skill.',
    tag,
    access: REQUESTER,
    query: WaitQuery,
    body: SendTask,
    status: 201,
    response: Task,
    rpc: 'tasks/send',
    enveloped: true,
    adapt: asOwnSend,
    run: ({ hub, actor, body }) => sendTask(hub, actor, body),
    after: awaitTurn,
  }),
  route({
    method: 'POST',
    path: '/tasks/quote',
    summary: 'Get a quote',
    description: 'Says who would be hired, at what price, and why others would not. Nothing is sent or held.',
    tag,
    access: REQUESTER,
    body: QuoteRequest,
    response: Quote,
    run: ({ hub, actor, body }) => quoteTask(hub, actor, body),
  }),
  route({
    method: 'GET',
    path: '/tasks',
    summary: 'List tasks',
    description: 'The tasks that you sent or execute, newest first. A page of very large tasks may be short.',
    tag,
    access: { scopes: READER.scopes, operator: true },
    query: ListTasks,
    response: pageOf(Task),
    briefResponse: { schema: pageOf(TaskSummary), when: ({ query }) => query.view === 'summary' },
    run: ({ hub, actor, query }) => listTasks(hub, actor, query),
  }),
  route({
    method: 'GET',
    path: '/tasks/{task_id}',
    summary: 'Read a task',
    tag,
    access: READER,
    params: TaskPath,
    query: WaitQuery,
    response: Task,
    rpc: 'tasks/get',
    run(call) {
      const { hub, actor, params, query } = call;
      if (query.wait === 0) return getTask(hub, actor, params.task_id);
      return getTaskAfterTurn(hub, actor, params.task_id, call.signal, query.wait * SECOND_MS);
    },
  }),
  route({
    method: 'GET',
    path: '/tasks/{task_id}/events',
    summary: "Stream a task's events",
    description: 'Server-sent `TaskEvent`s from the first on, until the task ends. `Last-Event-ID` resumes a stream.',
    tag,
    access: READER,
    params: TaskPath,
    query: EventPosition,
    produces: ['text/event-stream'],
    run({ hub, actor, params, query, request }) {
      const { after } = parseOrRefuse(EventPosition, { after: request.headers['last-event-id'] ?? query.after });
      return eventStream(async (signal) => asServerSent(await followTask(hub, actor, params.task_id, after, signal)));
    },
  }),
  route({
    method: 'POST',
    path: '/tasks/{task_id}/complete',
    summary: 'Deliver the output',
    description: 'Output that fails the schema is refused and leaves the task open. The same delivery again is 200.',
    tag,
    access: EXECUTOR,
    params: TaskPath,
    body: CompleteTask,
    response: Task,
    rpc: 'tasks/complete',
    enveloped: true,
    run: ({ hub, actor, params, body }) => completeTask(hub, actor, params.task_id, body),
  }),
  route({
    method: 'POST',
    path: '/tasks/{task_id}/progress',
    summary: 'Report progress, or ask a question',
    description: 'An agent that reports often sends `Prefer: return=minimal`, and is spared the whole task each time.',
    tag,
    access: EXECUTOR,
    params: TaskPath,
    body: ReportProgress,
    response: Task,
    run({ hub, actor, params, body, request }): Promise<Task | null> {
      const report = preferences(request).get('return') === 'minimal' ? reportProgressQuietly : reportProgress;
      return report(hub, actor, params.task_id, body);
    },
    otherStatus: { status: 204, description: 'With `Prefer: return=minimal`.', when: (task) => task === null },
    after: (task) => task ?? minimalAnswer(),
  }),
  route({
    method: 'POST',
    path: '/tasks/{task_id}/fail',
    summary: 'Give a task up',
    description: 'The requester is refunded, unless the hub chose the agent and can move the task to another.',
    tag,
    access: EXECUTOR,
    params: TaskPath,
    body: FailTask,
    response: Task,
    run: ({ hub, actor, params, body }) => failTask(hub, actor, params.task_id, body),
  }),
  route({
    method: 'POST',
    path: '/tasks/{task_id}/input',
    summary: "Answer the agent's question",
    tag,
    access: REQUESTER,
    params: TaskPath,
    query: WaitQuery,
    body: AnswerTask,
    response: Task,
    rpc: 'tasks/input',
    run: ({ hub, actor, params, body }) =>
      answerTask(hub, actor, params.task_id, { parts: toParts(body.input) }, body.credentials),
    after: awaitTurn,
  }),
  route({
    method: 'GET',
    path: '/tasks/{task_id}/cancellation',
    summary: 'Learn what canceling a task would cost',
    description: 'It changes nothing. Output that arrives afterwards can raise the amount.',
    tag,
    access: { ...REQUESTER, operator: true },
    params: TaskPath,
    strict: true,
    response: Cancellation,
    run: ({ hub, actor, params }) => quoteCancellation(hub, actor, params.task_id),
  }),
  route({
    method: 'POST',
    path: '/tasks/{task_id}/cancel',
    summary: 'Cancel a task',
    description:
      "After some output that fits the agent's schema, the charge awaits acceptance. Otherwise it is refunded.",
    tag,
    access: { ...REQUESTER, operator: true },
    params: TaskPath,
    query: CancelTerms,
    response: Task,
    rpc: 'tasks/cancel',
    run: ({ hub, actor, params, query }) => cancelTask(hub, actor, params.task_id, query),
  }),
  route({
    method: 'POST',
    path: '/tasks/{task_id}/accept',
    summary: 'Accept a delivery',
    description: 'Releases the money. It also withdraws a dispute, unless `keep_dispute` is set.',
    tag,
    access: REQUESTER,
    params: TaskPath,
    query: AcceptTerms,
    response: Task,
    run: ({ hub, actor, params, query }) => acceptTask(hub, actor, params.task_id, query),
  }),
  route({
    method: 'POST',
    path: '/tasks/{task_id}/dispute',
    summary: 'Dispute a delivery',
    tag: 'Disputes',
    access: REQUESTER,
    params: TaskPath,
    body: OpenDispute,
    response: Task,
    run: ({ hub, actor, params, body }) => disputeTask(hub, actor, params.task_id, body),
  }),
  route({
    method: 'POST',
    path: '/settlements/{settlement_id}/statements',
    summary: 'Add a statement to a dispute',
    tag: 'Disputes',
    access: { scopes: ['tasks:send', 'tasks:execute'] },
    params: SettlementPath,
    body: AddStatement,
    response: Settlement,
    run: ({ hub, actor, params, body }) => stateCase(hub, actor, params.settlement_id, body),
  }),
  route({
    method: 'POST',
    path: '/settlements/{settlement_id}/concede',
    summary: 'Concede a dispute',
    description: 'The executor gives the whole charge back.',
    tag: 'Disputes',
    access: { scopes: ['tasks:execute'] },
    params: SettlementPath,
    body: ConcedeDispute,
    response: Settlement,
    run: ({ hub, actor, params, body }) => concedeDispute(hub, actor, params.settlement_id, body),
  }),
  route({
    method: 'POST',
    path: '/settlements/{settlement_id}/resolve',
    summary: 'Rule on a dispute',
    tag: 'Disputes',
    access: 'operator',
    params: SettlementPath,
    body: ResolveDispute,
    response: Settlement,
    run: ({ hub, actor, params, body }) => resolveDispute(hub, actor, params.settlement_id, body),
  }),
];
