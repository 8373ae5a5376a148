import { fromParts, outputOf } from '@a2a-hub/contracts/content';
import { getVersion } from '../agents/listings.ts';
import { checkValue } from '../agents/schemas.ts';
import { invalidFields } from '../platform/errors.ts';
import type { Hub } from '../platform/hub.ts';
import type { TaskError } from '@a2a-hub/contracts/tasks';
import type { Draft } from './draft.ts';
import { measure } from './measure.ts';
import { chunksSoFar } from './record.ts';
import { cancel, complete, type Delivery } from './work.ts';

/** Completes the task with all its output so far, or throws `output_invalid` when that fails the attempt's schema. */
export async function deliver(hub: Hub, draft: Draft, closing: Omit<Delivery, 'sha256' | 'bytes'>): Promise<void> {
  const chunks = await chunksSoFar(hub, draft);
  const output = chunks.length > 0 ? outputOf(chunks) : fromParts(closing.message?.parts ?? []);
  const errors = await checkValue(await getVersion(hub, draft.attempt.agent_version_id), 'output', output);
  if (errors.length > 0) throw invalidFields(errors, 'output_invalid');
  complete(draft, Object.assign(measure(output), closing));
}

/** Cancels the task, and charges for the part of the output that has arrived. */
export async function cancelWork(hub: Hub, draft: Draft, error: TaskError | null = null): Promise<void> {
  cancel(draft, draft.attempt.has_output ? measure(outputOf(await chunksSoFar(hub, draft))) : null, error);
}
