import { ApproveTerms, DeclineTerms } from '@a2a-hub/contracts/approvals';
import {
  Batch,
  BatchInput,
  BatchParams,
  BatchQuery,
  BatchQuote,
  BatchQuoteRequest,
  BatchRetry,
  ResultsQuery,
} from '@a2a-hub/contracts/batches';
import { pageOf } from '@a2a-hub/contracts/common';
import { ProjectParams } from '@a2a-hub/contracts/projects';
import { WaitQuery } from '@a2a-hub/contracts/tasks';
import { SECOND_MS } from '@a2a-hub/core/platform/clock';
import {
  approveBatch,
  batchResults,
  cancelBatch,
  createBatch,
  declineBatch,
  getBatch,
  listBatches,
  quoteBatch,
  RESULT_MEDIA_TYPES,
  retryBatch,
  startedBatch,
} from '@a2a-hub/core/projects';
import { download } from '../http/answers.ts';
import { type Route, route } from '../http/route.ts';

const common = { tag: 'Batches', strict: true };
const READER = { scopes: ['read', 'tasks:send', 'billing'], operator: true } as const;
const REQUESTER = { scopes: ['tasks:send'] } as const;
const APPROVER = { scopes: ['billing'] } as const;

export const routes: Route[] = [
  route({
    ...common,
    method: 'POST',
    path: '/projects/{project_id}/tasks',
    summary: 'Start a batch',
    description: 'Sends a task for each input, on the same terms. Every row is checked before anything is spent.',
    access: REQUESTER,
    params: ProjectParams,
    body: BatchInput,
    status: 202,
    response: Batch,
    run: ({ hub, actor, params, body }) => createBatch(hub, actor, params.project_id, body),
    after: (batchId, { hub, actor }) => startedBatch(hub, actor, batchId),
  }),
  route({
    ...common,
    method: 'POST',
    path: '/batches/quote',
    summary: 'Check a batch, and learn the most that it can cost',
    access: REQUESTER,
    body: BatchQuoteRequest,
    response: BatchQuote,
    run: ({ hub, actor, body }) => quoteBatch(hub, actor, body),
  }),
  route({
    ...common,
    method: 'GET',
    path: '/batches',
    summary: 'List batches',
    access: READER,
    query: BatchQuery,
    response: pageOf(Batch),
    run: ({ hub, actor, query }) => listBatches(hub, actor, query),
  }),
  route({
    ...common,
    method: 'GET',
    path: '/batches/{batch_id}',
    summary: 'Read a batch',
    access: READER,
    params: BatchParams,
    query: WaitQuery.extend({ wait: WaitQuery.shape.wait.describe('Seconds to wait for the batch to end.') }),
    response: Batch,
    run(call) {
      const ms = call.query.wait * SECOND_MS;
      return getBatch(call.hub, call.actor, call.params.batch_id, ms > 0 ? { signal: call.signal, ms } : undefined);
    },
  }),
  route({
    ...common,
    method: 'GET',
    path: '/batches/{batch_id}/results',
    summary: "Read a batch's results",
    description: 'A line of `{index, task_id, status, output, error, amount}` for each input, in their order.',
    access: { scopes: ['read', 'tasks:send'], operator: true },
    params: BatchParams,
    query: ResultsQuery,
    produces: Object.values(RESULT_MEDIA_TYPES),
    async run({ hub, actor, params: { batch_id }, query: { format } }) {
      const lines = await batchResults(hub, actor, batch_id, format);
      return download(`${batch_id}.${format}`, `${RESULT_MEDIA_TYPES[format]}; charset=utf-8`, lines);
    },
  }),
  route({
    ...common,
    method: 'POST',
    path: '/batches/{batch_id}/retry',
    summary: 'Run again the rows that did not complete',
    description: 'For a batch that has ended. Credentials are not kept past that, so give them again.',
    access: REQUESTER,
    params: BatchParams,
    body: BatchRetry,
    status: 202,
    response: Batch,
    run: ({ hub, actor, params, body }) => retryBatch(hub, actor, params.batch_id, body),
    after: (batchId, { hub, actor }) => startedBatch(hub, actor, batchId),
  }),
  route({
    ...common,
    method: 'POST',
    path: '/batches/{batch_id}/cancel',
    summary: 'Cancel a batch',
    description: 'Skips the rows that wait, and cancels the open tasks.',
    access: REQUESTER,
    params: BatchParams,
    response: Batch,
    run: ({ hub, actor, params }) => cancelBatch(hub, actor, params.batch_id),
  }),
  route({
    ...common,
    method: 'POST',
    path: '/batches/{batch_id}/approve',
    summary: "Approve a batch's cost",
    description: 'The same as approving the task that its `approval` names.',
    access: APPROVER,
    params: BatchParams,
    body: ApproveTerms,
    response: Batch,
    run: ({ hub, actor, params, body }) => approveBatch(hub, actor, params.batch_id, body),
  }),
  route({
    ...common,
    method: 'POST',
    path: '/batches/{batch_id}/decline',
    summary: "Decline a batch's cost",
    access: APPROVER,
    params: BatchParams,
    body: DeclineTerms,
    response: Batch,
    run: ({ hub, actor, params, body }) => declineBatch(hub, actor, params.batch_id, body),
  }),
];
