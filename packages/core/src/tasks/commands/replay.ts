import type { Task } from '@a2a-hub/contracts/tasks';
import type { Actor } from '../../platform/actor.ts';
import { SMALL_CONTENT_BYTES } from '../../platform/answer-memory.ts';
import type { Reservation } from '../../platform/reservations.ts';
import type { Hub } from '../../platform/hub.ts';
import { rebuiltResult } from '../../platform/idempotency.ts';
import { answerWith, existingOutline } from '../views/answering.ts';
import { estimatedBytes, type TaskOutline } from '../store/record.ts';
import type { TaskState } from '../machine/state.ts';
import { readState, type StoredRow, wholeRow } from '../store/task-rows.ts';

/**
 * A task at one commit. Its content only grows, so the rows that can change say what its answer was, and an
 * idempotency key stores them in place of the answer.
 */
export type Moment = TaskState & Pick<TaskOutline, 'children'>;

/** The task as it was at that moment. One that has since been erased is shown as it is. */
export async function taskAt(hub: Hub, actor: Actor, { task, attempt, settlement, children }: Moment): Promise<Task> {
  const now = await existingOutline(hub, task.id, SMALL_CONTENT_BYTES);
  if (now.task.erased_at) return answerWith(hub, actor, now);
  return answerWith(hub, actor, {
    task: {
      ...task,
      metadata: now.task.metadata,
      on_behalf_of: now.task.on_behalf_of,
      check_terms: now.task.check_terms,
    },
    attempt,
    attempts: [...now.attempts.filter(({ number }) => number < attempt.number), attempt],
    settlement,
    children,
    bytes: now.bytes - estimatedBytes(now.task) + estimatedBytes(task),
    content: now.task.last_seq === task.last_seq ? now.content : null,
  });
}

interface StoredMoment {
  row: string;
  children: [count: number, costMicros: string];
}

const storeMoment = rebuiltResult('task', (hub, actor, { row, children: [count, cost] }: StoredMoment) =>
  taskAt(hub, actor, { ...readState(JSON.parse(row) as StoredRow), children: { count, cost_micros: BigInt(cost) } }),
);

/** The reservation that lets a repeat of the actor's call be answered with the task at this moment. */
export function momentReservations(
  hub: Hub,
  actor: Actor,
  { task, attempt, settlement, children }: Moment,
): Reservation[] {
  return storeMoment(hub, actor, () => ({
    // The metadata, `on_behalf_of` and a check's terms never change, and no answer shows the others.
    row: wholeRow({
      task: {
        ...task,
        metadata: null,
        on_behalf_of: null,
        check_terms: null,
        credentials: null,
        matching: null,
        extensions: [],
      },
      attempt,
      settlement: { ...settlement, mandate: null },
    }),
    children: [children.count, children.cost_micros.toString()],
  }));
}
