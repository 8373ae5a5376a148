import type { MessageContent, Part } from '@a2a-hub/contracts/content';
import { formatAmount } from '@a2a-hub/contracts/decimal';
import { unitsWithin } from '@a2a-hub/contracts/prices';
import type { Usage } from '@a2a-hub/contracts/tasks';
import { getVersion } from '../agents/index.ts';
import { inlineFiles, noRoom, type Room } from '../files/index.ts';
import type { Hub } from '../platform/hub.ts';
import {
  addressedParts,
  callbackToken,
  credentialsFor,
  loadMessage,
  maxPayoutMicros,
  REQUEST_SEQ,
  scopedContextId,
  type TaskState,
  upstreamMessageId,
} from '../tasks/index.ts';
import type { Assignment } from '../connectors/index.ts';
import { asRedo } from './redos.ts';

async function storedMessage(hub: Hub, taskId: string, seq: number): Promise<MessageContent> {
  const { role: _role, ...content } = (await loadMessage(hub, taskId, seq)) ?? { role: 'user', parts: [] };
  return content;
}

/** Stored parts as the agent gets them. `room` takes the memory for files that go as bytes. */
export async function partsForAgent(
  hub: Hub,
  { task, attempt }: TaskState,
  parts: Part[],
  room: Room,
): Promise<Part[]> {
  const addressed = addressedParts(hub, task, parts);
  if (addressed === parts || !(await getVersion(hub, attempt.agent_version_id)).inlineFiles) return addressed;
  return addressedParts(hub, task, await inlineFiles(hub, parts, room));
}

/** The most tokens or units that the hold pays for. */
function maxUsageOf({ attempt: { price_model, rate, unit_price }, settlement }: TaskState): Usage | undefined {
  const isMetered = price_model === 'per_token' || price_model === 'per_unit';
  if (!isMetered || settlement.agreed_micros !== null || settlement.trial || settlement.subscription_id)
    return undefined;
  const most = unitsWithin({ ...unit_price, rate }, settlement.amount_micros);
  if (most === null) return undefined;
  return price_model === 'per_unit' ? { units: most } : { tokens: most };
}

/** What the agent is told: the request, or the answer that waits for it. Giving `request` spares a read. */
export async function assignmentOf(
  hub: Hub,
  state: TaskState,
  request?: MessageContent,
  room: Room = noRoom,
): Promise<Assignment> {
  const { task, attempt, settlement } = state;
  const message = request ?? (await storedMessage(hub, task.id, attempt.answer_seq ?? REQUEST_SEQ));
  const messageId = attempt.answer_seq === null ? attempt.message_id : upstreamMessageId(message, task.id);
  const assignment: Assignment = {
    agentId: attempt.agent_id,
    ownerId: attempt.agent_tenant_id,
    versionId: attempt.agent_version_id,
    taskId: task.id,
    requester: {
      tenantId: task.requester_id,
      onBehalfOf: task.on_behalf_of,
      credentials: credentialsFor(hub, task, attempt.agent_id),
    },
    contextId: scopedContextId(task),
    type: task.type,
    attempt: attempt.number,
    message: { ...message, messageId, parts: await partsForAgent(hub, state, message.parts, room) },
    metadata: task.metadata,
    extensions: task.extensions,
    outputModes: task.output_modes ?? undefined,
    budget: { amount: formatAmount(task.budget_micros), currency: task.currency },
    maxPayout: { amount: formatAmount(maxPayoutMicros(settlement)), currency: settlement.currency },
    maxUsage: maxUsageOf(state),
    trial: settlement.trial ? true : undefined,
    deadline: task.deadline,
    callback: () => ({
      url: `${hub.settings.HUB_PUBLIC_URL}/a2a/v1/tasks/${task.id}/complete`,
      token: callbackToken(hub, attempt),
    }),
    upstream: { taskId: attempt.upstream_task_id, contextId: attempt.upstream_context_id },
  };
  return task.check_state?.failures ? asRedo(hub, state, assignment) : assignment;
}
