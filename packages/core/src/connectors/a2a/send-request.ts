import { withAssignmentTerms } from '@a2a-hub/a2a/market';
import { isObject } from '@a2a-hub/a2a/proto-json';
import { responseTo } from '@a2a-hub/a2a/replies/questions';
import type { SendMessageRequest } from '@a2a-hub/a2a/requests';
import { toWireMessage } from '@a2a-hub/a2a/wire';
import { isPartList, type Part } from '@a2a-hub/contracts/content';
import { verdictIn } from '@a2a-hub/contracts/offers';
import type { AgentVersion } from '../../agents/index.ts';
import { sha256Hex } from '../../platform/json.ts';
import type { Assignment } from '../connector.ts';
import type { Peer } from './peer.ts';
import { upstreamTaskIds } from '../../tasks/index.ts';

/** The most messages that the reply to a plain send is asked to show. */
export const HISTORY_IN_REPLY = 50;
/** A larger request is not asked back in the history. */
const ECHOED_CHARACTERS = 64 * 1024;

const UUID = /^[\da-f]{8}(-[\da-f]{4}){3}-[\da-f]{12}$/i;
const CONTEXT = /context|session|thread|conversation/i;
const UNKNOWN_CONTEXT = new RegExp(
  `(unknown|no such|invalid) (${CONTEXT.source})(?! (length|window|size|token))|` +
    `(${CONTEXT.source})[ _]?(id)?:? (\\S+ )?(was |is |has )?(not found|does not exist|unknown|expired)`,
  'i',
);

/** The same UUID for the same name. It has the form of a random one, the only kind that every server takes. */
function uuidFor(name: string): string {
  const hex = sha256Hex(name);
  return `${hex.slice(0, 8)}-${hex.slice(8, 12)}-4${hex.slice(12, 15)}-8${hex.slice(15, 18)}-${hex.slice(18, 30)}`;
}

/** The id that the requester gave the message. It gave none where it sent an `input`, and not parts of its own. */
function requestersId({ message: { messageId }, taskId }: Assignment): string | undefined {
  const id = messageId.slice(0, -`-${taskId}`.length).replace(/(-redo\d+){1,20}$/, '');
  const isHubs = !messageId.endsWith(`-${taskId}`) || id === 'msg' || id.startsWith(`msg_${taskId.slice(5)}_`);
  return isHubs ? undefined : id;
}

/** A UUID, but where the requester chose another kind of id, which may mean something to the agent. */
function messageIdOf(assignment: Assignment): string {
  const own = requestersId(assignment);
  const { messageId } = assignment.message;
  return own === undefined || UUID.test(own) ? uuidFor(messageId) : messageId;
}

/** True for the assignment's message, under any id that it may have been sent with. */
export function isIdOf({ message }: Assignment, messageId: string): boolean {
  return messageId === message.messageId || messageId === uuidFor(message.messageId);
}

/** The request with no context, and with a UUID for its message. */
export function withPlainIds(params: SendMessageRequest): SendMessageRequest {
  const { messageId: given } = params.message;
  const messageId = UUID.test(given) ? given : uuidFor(given);
  return { ...params, message: { ...params.message, messageId, contextId: undefined } };
}

/** True when an agent's words say that it cannot use the context that it was sent. */
export function blamesContext(words: string, { message: { contextId } }: SendMessageRequest): boolean {
  if (contextId === undefined) return false;
  return (
    UNKNOWN_CONTEXT.test(words) ||
    (words.includes(contextId) && words.length < contextId.length + 120 && CONTEXT.test(words))
  );
}

/** The reply to a plain send may be all that the hub can read of the task, so it shows the history, where that fits. */
export function asPlainSend(params: SendMessageRequest, waits: boolean): SendMessageRequest {
  const isSmall = JSON.stringify(params.message.parts).length < ECHOED_CHARACTERS;
  const historyLength = isSmall ? HISTORY_IN_REPLY : 0;
  return { ...params, configuration: { ...params.configuration, returnImmediately: !waits, historyLength } };
}

function modesOf({ profile, skills }: AgentVersion, side: 'inputModes' | 'outputModes', type?: string): string[] {
  const asked = skills.filter(
    ({ id, tags }) => type === undefined || [id, ...tags].some((tag) => tag.toLowerCase() === type),
  );
  return [...new Set([...profile[side], ...asked.flatMap((skill) => skill[side] ?? [])])];
}

/** True when the agent takes only text, or takes text and would find none of its fields in this data. */
function needsWords(version: AgentVersion, type: string, data: unknown): boolean {
  const modes = modesOf(version, 'inputModes', type);
  const isText = (mode: string): boolean => /^text(\/|$)/.test(mode);
  const isForeign = version.profile.inputFields?.every((field) => !isObject(data) || !Object.hasOwn(data, field));
  return isForeign ? modes.some(isText) : modes.every(isText);
}

/** An agent would see data that it cannot use as a blank prompt, so the requester's `input` is put into words. */
function partsFor(version: AgentVersion, assignment: Assignment): Part[] {
  const { parts } = assignment.message;
  const data = parts.length === 1 ? parts[0]?.data : undefined;
  const hasSchema = Object.keys(version.inputSchema ?? {}).length > 0;
  if (data === undefined || hasSchema || requestersId(assignment) !== undefined) return parts;
  if (!needsWords(version, assignment.type, data)) return parts;
  if (isPartList(data) && data.parts.length > 0) return data.parts;
  const isText = isObject(data) && Object.keys(data).length === 1 && typeof data.text === 'string';
  return [{ text: isText ? (data.text as string) : JSON.stringify(data) }];
}

/** The assignment's message, addressed in ids that the agent takes and carrying the market's terms. */
export async function sendRequest(
  { hub, version, habits }: Peer,
  assignment: Assignment,
  question: Part[] = [],
): Promise<SendMessageRequest> {
  const { message, upstream, type, budget, deadline, attempt, outputModes, redo, postscript } = assignment;
  const references = message.referenceTaskIds?.filter((id) => /^\w+$/.test(id));
  const referenceTaskIds = references?.length
    ? await upstreamTaskIds(hub, assignment.agentId, references, assignment.taskId)
    : undefined;
  const taskId = upstream.taskId ?? undefined;
  const contextId =
    upstream.contextId ?? (taskId || habits.own_context_ids ? undefined : uuidFor(assignment.contextId));
  const parts = responseTo(question, message.parts) ?? partsFor(version, assignment);
  const content = {
    role: 'user' as const,
    ...message,
    messageId: messageIdOf(assignment),
    parts: postscript ? [...parts, { text: postscript }] : parts,
    referenceTaskIds,
  };
  const terms = {
    task_id: assignment.taskId,
    type,
    budget,
    max_payout: assignment.maxPayout,
    max_usage: assignment.maxUsage,
    trial: assignment.trial,
    deadline,
    attempt,
    redo,
    ...verdictIn(message),
  };
  return {
    message: toWireMessage(content, { taskId, contextId }),
    // Servers of 0.2 require the modes.
    configuration: { acceptedOutputModes: outputModes ?? modesOf(version, 'outputModes'), historyLength: 0 },
    metadata: withAssignmentTerms(assignment.metadata, terms),
  };
}
