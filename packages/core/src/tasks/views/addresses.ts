/** The way of a hub file out of a task: each reader gets a fresh signed address in place of the stored one. */
import type { Part } from '@a2a-hub/contracts/content';
import { type Actor, isOperator } from '../../platform/actor.ts';
import type { Hub } from '../../platform/hub.ts';
import { addressOf, filePath, signedAddress } from '../../platform/signed-addresses.ts';
import { ran, requested } from '../commands/parties.ts';
import { type AttachedFile, mapAttached, mapAttachedIn, mayHoldFiles } from '../machine/attachments.ts';
import type { ChunkRow, TaskRow, TaskState } from '../machine/state.ts';
import type { TaskRecord } from '../store/record.ts';

export type Addresser = (file: AttachedFile) => string;

function signing(hub: Hub, { deadline }: Pick<TaskRow, 'deadline'>): Addresser {
  return ({ id, sha256 }) => signedAddress(hub, filePath(id), sha256, deadline);
}

/** An executor that was replaced gets the address that needs a credential, which no longer lets it in. */
export function addresserFor(hub: Hub, actor: Actor, state: TaskState): Addresser {
  const isParty = isOperator(actor) || requested(actor, state) || ran(actor, state.attempt);
  return isParty ? signing(hub, state.task) : ({ id }) => addressOf(hub, filePath(id));
}

export function holdsFiles({ content }: ChunkRow): boolean {
  return mayHoldFiles(content);
}

/** The record with the addresses that this actor is shown. */
export function addressed(hub: Hub, actor: Actor, record: TaskRecord): TaskRecord {
  const { messages, chunks } = record;
  if (!messages.some(holdsFiles) && !chunks.some(holdsFiles)) return record;
  const addresser = addresserFor(hub, actor, record);
  return {
    ...record,
    messages: messages.map((row) => mapAttachedIn(row, addresser)),
    chunks: chunks.map((row) => mapAttachedIn(row, addresser)),
  };
}

/** Stored parts as the task's present executor is sent them. */
export function addressedParts(hub: Hub, task: Pick<TaskRow, 'deadline'>, parts: Part[]): Part[] {
  return mapAttached(parts, signing(hub, task));
}
