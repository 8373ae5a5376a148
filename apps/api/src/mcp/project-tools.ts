/** Projects, batches and approvals. A batch's rows and results travel as files, so they need not pass through the model. */
import { Readable } from 'node:stream';
import { ApproveTerms, DeclineTerms, isPendingApproval } from '@a2a-hub/contracts/approvals';
import { type Batch, BatchInput, BatchParams, BatchRetry, ResultsQuery } from '@a2a-hub/contracts/batches';
import { Id, PageQuery } from '@a2a-hub/contracts/common';
import { ProjectInput, ProjectParams } from '@a2a-hub/contracts/projects';
import { storeFile } from '@a2a-hub/core/files';
import { approveTask, declineTask } from '@a2a-hub/core/hiring';
import { requireHirer } from '@a2a-hub/core/platform/actor';
import { SECOND_MS } from '@a2a-hub/core/platform/clock';
import { invalidField } from '@a2a-hub/core/platform/errors';
import { runOnce, withIdempotencyKey, withMaskedCredentials } from '@a2a-hub/core/platform/idempotency';
import { filePath, signedAddress } from '@a2a-hub/core/platform/signed-addresses';
import {
  batchResults,
  beginAccepting,
  cancelBatch,
  cancelProject,
  createBatch,
  createProject,
  finishAccepting,
  getBatch,
  getProject,
  listApprovals,
  quoteBatch,
  RESULT_MEDIA_TYPES,
  retryBatch,
  startedBatch,
} from '@a2a-hub/core/projects';
import { z } from 'zod';
import { takeStreamSlot } from '../http/waiting.ts';
import { Input, READS, SPENDS, tool, type ToolCall, Waiting } from './tool.ts';
import { taskSummary } from './views.ts';

const ADDS = { destructiveHint: false };
const INPUT_CHARACTERS = 1000;

function nextStep(batch: Batch): string {
  if (isPendingApproval(batch)) return 'It waits for a person to approve its cost. Tell the user, then call get_batch.';
  if (batch.status === 'running') return 'It is still running. Call get_batch to wait on; do not hire again.';
  const retry = batch.completed < batch.total ? ' retry_batch runs the rows that did not complete.' : '';
  return `Call save_batch_results for a file of the results.${retry}`;
}

async function waitForBatch(
  { hub, actor, signal, mcpReq }: ToolCall,
  batchId: string,
  seconds: number,
): Promise<object> {
  const releaseSlot = takeStreamSlot(hub, actor);
  const wait = seconds > 0 ? { signal: AbortSignal.any([signal, mcpReq.signal]), ms: seconds * SECOND_MS } : undefined;
  const batch = await getBatch(hub, actor, batchId, wait).finally(releaseSlot);
  return { ...batch, next: nextStep(batch) };
}

/** The assistant hears at once of an approval, since it has to tell its user. */
async function afterStart(call: ToolCall, batchId: string, seconds: number): Promise<object> {
  const batch = await startedBatch(call.hub, call.actor, batchId);
  return waitForBatch(call, batchId, isPendingApproval(batch) ? 0 : seconds);
}

export const PROJECT_TOOLS = [
  tool(
    'create_project',
    {
      description:
        'Set one budget for many tasks. Pass its `project_id` to hire_agent or hire_batch. It spends nothing.',
      inputSchema: ProjectInput,
      annotations: ADDS,
    },
    ({ hub, actor }, project) => createProject(hub, actor, project),
  ),
  tool(
    'get_project',
    {
      description: 'Read what a project has spent, holds and has left, by agent.',
      inputSchema: ProjectParams,
      annotations: READS,
    },
    ({ hub, actor }, { project_id }) => getProject(hub, actor, project_id),
  ),
  tool(
    'accept_project',
    {
      description: 'Accept every delivery of a project, which pays the agents for good.',
      inputSchema: ProjectParams,
      annotations: SPENDS,
    },
    async ({ hub, actor }, { project_id }) => {
      await beginAccepting(hub, actor, project_id);
      return finishAccepting(hub, actor, project_id);
    },
  ),
  tool(
    'cancel_project',
    {
      description: 'Stop all the work of a project, and close it for good.',
      inputSchema: ProjectParams,
      annotations: SPENDS,
    },
    ({ hub, actor }, { project_id }) => cancelProject(hub, actor, project_id),
  ),
  tool(
    'hire_batch',
    {
      description:
        'Pay an agent to do the same task for many inputs. Give the `file_id` of an uploaded CSV or JSON Lines file ' +
        'rather than copying its rows. With `dry_run`, it checks the rows and says the most that they can cost.',
      inputSchema: BatchInput.extend(Waiting.shape).extend({
        project_id: Id.optional().describe("From create_project. A project's key needs none."),
        inputs: z.array(Input).optional(),
        dry_run: z.boolean().optional(),
        idempotency_key: z.string().min(1).max(255).optional().describe('The same call with this key hires only once.'),
      }),
      annotations: SPENDS,
    },
    async (call, { wait_seconds, idempotency_key, dry_run, ...request }) => {
      const { hub } = call;
      requireHirer(call.actor, 'tasks:send');
      if (dry_run) return quoteBatch(hub, call.actor, request);
      const { project_id: projectId = call.actor.projectId, ...batch } = request;
      if (projectId === undefined)
        throw invalidField('project_id', 'A batch runs in a project. Call create_project first.');
      const same = ['mcp batch', withMaskedCredentials(hub, request)];
      const actor = idempotency_key ? withIdempotencyKey(call.actor, idempotency_key, same) : call.actor;
      return afterStart(call, await runOnce(hub, actor, () => createBatch(hub, actor, projectId, batch)), wait_seconds);
    },
  ),
  tool(
    'get_batch',
    {
      description: 'Read how a batch stands, first waiting for it to end.',
      inputSchema: BatchParams.extend(Waiting.shape),
      annotations: READS,
    },
    (call, { batch_id, wait_seconds }) => waitForBatch(call, batch_id, wait_seconds),
  ),
  tool(
    'retry_batch',
    {
      description: 'Run again the rows of a batch that did not complete.',
      inputSchema: BatchParams.extend(BatchRetry.shape).extend(Waiting.shape),
      annotations: SPENDS,
    },
    async (call, { batch_id, wait_seconds, ...changes }) =>
      afterStart(call, await retryBatch(call.hub, call.actor, batch_id, changes), wait_seconds),
  ),
  tool(
    'cancel_batch',
    { description: 'Stop a batch. Its project stays open.', inputSchema: BatchParams, annotations: SPENDS },
    ({ hub, actor }, { batch_id }) => cancelBatch(hub, actor, batch_id),
  ),
  tool(
    'save_batch_results',
    {
      description:
        "Put a batch's results in a file. Give its `url` to the user to download, or to another agent as a part.",
      inputSchema: BatchParams.extend(ResultsQuery.shape),
      annotations: ADDS,
    },
    async ({ hub, actor }, { batch_id, format }) => {
      requireHirer(actor, 'tasks:send');
      const bytes = Readable.from(await batchResults(hub, actor, batch_id, format), { objectMode: false });
      const file = await storeFile(hub, actor, {
        filename: `${batch_id}.${format}`,
        mediaType: RESULT_MEDIA_TYPES[format],
        bytes,
      });
      return { ...file, url: signedAddress(hub, filePath(file.file_id), file.sha256, hub.clock.now()) };
    },
  ),
  tool(
    'list_approvals',
    { description: 'List the spending that waits for approval.', inputSchema: PageQuery, annotations: READS },
    async ({ hub, actor }, query) => {
      const { items, next_cursor } = await listApprovals(hub, actor, query);
      const start = (input: unknown): string => JSON.stringify(input).slice(0, INPUT_CHARACTERS).toWellFormed();
      return { items: items.map((item) => ({ ...item, input: start(item.input) })), next_cursor };
    },
  ),
  tool(
    'decide_approval',
    {
      description:
        "Approve or decline another key's spending, only when the user has told you to. It takes a key with the scope " +
        '`billing` and no limits.',
      inputSchema: z.object({ task_id: Id, approve: z.boolean(), ...ApproveTerms.shape, ...DeclineTerms.shape }),
      annotations: SPENDS,
    },
    async ({ hub, actor }, { task_id, approve, ...terms }) =>
      taskSummary(await (approve ? approveTask : declineTask)(hub, actor, task_id, terms)),
  ),
];
