import { type ApproveTerms, isPendingApproval } from '@a2a-hub/contracts/approvals';
import { textOf } from '@a2a-hub/contracts/content';
import type { TaskOffer } from '@a2a-hub/contracts/offers';
import type { Review, ReviewInput } from '@a2a-hub/contracts/reviews';
import type { AcceptTerms, Cancellation, CancelTerms } from '@a2a-hub/contracts/settlements';
import {
  hasEnded,
  type ListTasks,
  needsRequester,
  type Quote,
  type QuoteRequest,
  type SendTask,
  type Task,
  type TaskEvent,
  type TaskSummary,
} from '@a2a-hub/contracts/tasks';
import type { z } from 'zod';
import { type CallOptions, type Connection, path, PATIENT_RETRIES } from './connection.ts';
import { ConnectionError, isRefusal } from './errors.ts';
import { type EventOptions, taskEvents } from './events.ts';
import { withUploads } from './file-values.ts';
import { Files } from './files.ts';
import { Pages } from './pages.ts';

export type TaskRequest = z.input<typeof SendTask>;

export interface WaitOptions extends CallOptions {
  /** Seconds, at most 60, to wait for the task to end or to need input. */
  wait?: number;
}

export interface FollowOptions {
  signal?: AbortSignal;
  onEvent?: (event: TaskEvent) => void;
  /** Gets the output's text piece by piece. The returned task has the final text. */
  onText?: (text: string) => void;
  /** Told when the task begins to wait for someone to approve its cost. The waiting goes on. */
  onApproval?: (task: Task) => unknown;
  /** Returns the answer to the agent's question. */
  onQuestion?: (question: string, task: Task) => unknown;
  /** Returns whether to accept the agent's offer, which may be above the budget. */
  onOffer?: (offer: TaskOffer, task: Task) => boolean | Promise<boolean>;
}

const LONG_POLL_SECONDS = 30;

function isAtRest({ status }: Pick<Task, 'status'>): boolean {
  return hasEnded(status) || needsRequester(status);
}

export class Tasks {
  readonly #connection: Connection;

  constructor(connection: Connection) {
    this.#connection = connection;
  }

  /** Bytes in the input are uploaded first, and go as files. */
  async send(task: TaskRequest, { wait, ...options }: WaitOptions = {}): Promise<Task> {
    const body = { ...task, input: await withUploads(new Files(this.#connection), task.input, options) };
    return this.#connection.request('POST', '/tasks/send', { ...options, query: { wait }, body });
  }

  /** Who would be hired and at what price. Nothing is held. */
  quote(task: z.input<typeof QuoteRequest>, options?: CallOptions): Promise<Quote> {
    return this.#connection.request('POST', '/tasks/quote', { ...options, body: task });
  }

  get(taskId: string, { wait, ...options }: WaitOptions = {}): Promise<Task> {
    return this.#connection.request('GET', path`/tasks/${taskId}`, { ...options, query: { wait } });
  }

  list(query: z.input<typeof ListTasks> & { view: 'summary' }, options?: CallOptions): Pages<TaskSummary>;
  list(query?: z.input<typeof ListTasks>, options?: CallOptions): Pages<Task>;
  list(query?: z.input<typeof ListTasks>, options?: CallOptions): Pages<TaskSummary> {
    return new Pages(this.#connection, '/tasks', query, options);
  }

  events(taskId: string, options?: EventOptions): AsyncGenerator<TaskEvent, void> {
    return taskEvents(this.#connection, taskId, options);
  }

  /** `credentials` add to those of the send, or replace them by name. */
  async answer(
    taskId: string,
    answer: unknown,
    { credentials, ...options }: CallOptions & Pick<TaskRequest, 'credentials'> = {},
  ): Promise<Task> {
    const input = await withUploads(new Files(this.#connection), answer, options);
    return this.#connection.request('POST', path`/tasks/${taskId}/input`, { ...options, body: { input, credentials } });
  }

  /** Makes the offer's amount the task's fixed charge, and holds it. */
  acceptOffer(taskId: string, offerId: string, { wait, ...options }: WaitOptions = {}): Promise<Task> {
    const request = { ...options, query: { wait }, body: { offer_id: offerId } };
    return this.#connection.request('POST', path`/tasks/${taskId}/offer/accept`, request);
  }

  /** Ends a task that had no price. Any other goes on at its old terms. */
  declineOffer(taskId: string, offerId?: string, { wait, ...options }: WaitOptions = {}): Promise<Task> {
    const request = { ...options, query: { wait }, body: { offer_id: offerId } };
    return this.#connection.request('POST', path`/tasks/${taskId}/offer/decline`, request);
  }

  /** What canceling would cost at this moment. It changes nothing. */
  quoteCancel(taskId: string, options?: CallOptions): Promise<Cancellation> {
    return this.#connection.request('GET', path`/tasks/${taskId}/cancellation`, options);
  }

  cancel(taskId: string, { max_charge, ...options }: CallOptions & z.input<typeof CancelTerms> = {}): Promise<Task> {
    return this.#connection.request('POST', path`/tasks/${taskId}/cancel`, { ...options, query: { max_charge } });
  }

  /** Releases the money to the agent. That withdraws a dispute, unless `keep_dispute` is set. */
  accept(taskId: string, { keep_dispute, ...options }: CallOptions & z.input<typeof AcceptTerms> = {}): Promise<Task> {
    return this.#connection.request('POST', path`/tasks/${taskId}/accept`, { ...options, query: { keep_dispute } });
  }

  /** For a person, or a key without limits that did not send the task. With `amount`, no more than that is approved. */
  approve(taskId: string, { amount, ...options }: CallOptions & z.input<typeof ApproveTerms> = {}): Promise<Task> {
    return this.#connection.request('POST', path`/tasks/${taskId}/approve`, { ...options, body: { amount } });
  }

  decline(taskId: string, reason?: string, options?: CallOptions): Promise<Task> {
    return this.#connection.request('POST', path`/tasks/${taskId}/decline`, { ...options, body: { reason } });
  }

  dispute(taskId: string, reason: string, options?: CallOptions): Promise<Task> {
    return this.#connection.request('POST', path`/tasks/${taskId}/dispute`, { ...options, body: { reason } });
  }

  review(taskId: string, review: z.input<typeof ReviewInput>, options?: CallOptions): Promise<Review> {
    return this.#connection.request('POST', path`/tasks/${taskId}/reviews`, { ...options, body: review });
  }

  /** Waits, however long, until the task ends or needs an answer that there is no `onQuestion` or `onOffer` for. */
  async follow(taskId: string, options: FollowOptions = {}): Promise<Task> {
    const { signal, onEvent, onText, onQuestion, onOffer } = options;
    const patiently = { signal, maxRetries: PATIENT_RETRIES };
    const position = { after: 0, streamed: false };
    try {
      for (;;) {
        const streaming = Boolean(onEvent ?? onText);
        if (streaming) await this.#relay(taskId, position, options);
        const task = await this.get(taskId, { ...patiently, wait: streaming ? 0 : LONG_POLL_SECONDS });
        const unheard =
          streaming && task.events.some(({ id, type }) => id > position.after && type.startsWith('task.'));
        if (unheard || !isAtRest(task)) continue;
        if (isPendingApproval(task)) {
          await options.onApproval?.(task);
          await this.#nextEvent(task, signal);
          continue;
        }
        if (task.offer?.status === 'open') {
          if (!onOffer) return task;
          const verdict = (await onOffer(task.offer, task)) ? 'acceptOffer' : 'declineOffer';
          await this[verdict](taskId, task.offer.offer_id, patiently).catch(async (error: unknown) => {
            // The same offer would only be refused again.
            const { offer } = isRefusal(error, 'invalid_state') ? await this.get(taskId, patiently) : task;
            if (offer?.status === 'open' && offer.offer_id === task.offer?.offer_id) throw error;
          });
          continue;
        }
        if (hasEnded(task.status) || !onQuestion) return task;
        const answer = await onQuestion(textOf(task.status_message?.parts ?? []), task);
        await this.answer(taskId, answer, patiently).catch((error: unknown) => {
          // The task ended, or someone else answered, while the question was open.
          if (!isRefusal(error, 'invalid_state', 'offer_open')) throw error;
        });
      }
    } catch (error) {
      if (error instanceof ConnectionError) error.taskId = taskId;
      throw error;
    }
  }

  async #nextEvent({ task_id, events }: Task, signal: AbortSignal | undefined): Promise<void> {
    const later = this.events(task_id, { after: events.at(-1)?.id, signal });
    await later.next();
    await later.return();
  }

  /** Passes on events up to the next at which the task rests. */
  async #relay(
    taskId: string,
    position: { after: number; streamed: boolean },
    { signal, onEvent, onText }: FollowOptions,
  ): Promise<void> {
    for await (const event of this.events(taskId, { after: position.after, signal })) {
      position.after = event.id;
      onEvent?.(event);
      const { chunk } = event;
      // An agent that has streamed may deliver the whole again, in a chunk that replaces the pieces.
      const isRepeat = position.streamed && !chunk?.append && chunk?.lastChunk;
      for (const { text } of isRepeat ? [] : (chunk?.artifact.parts ?? [])) if (text) onText?.(text);
      if (chunk) position.streamed = !chunk.lastChunk;
      if (event.type === `task.${event.status}` && isAtRest(event)) return;
    }
  }
}
