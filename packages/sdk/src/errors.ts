import { textOf } from '@a2a-hub/contracts/content';
import type { ErrorCode, FieldError, Problem } from '@a2a-hub/contracts/errors';
import { needsRequester, type Task } from '@a2a-hub/contracts/tasks';

/** The base of every error that the SDK throws. Its message says what to do next. */
export class HubError extends Error {
  override name = 'HubError';
}

/** The hub refused a request, which changed nothing. */
export class ApiError extends HubError {
  override name = 'ApiError';
  readonly status: number;
  readonly code: ErrorCode;
  readonly errors: FieldError[];
  /** The whole problem document, with members such as `request_id`, `required` and `available`. */
  readonly problem: Problem;

  constructor(problem: Problem) {
    super(problem.detail);
    this.status = problem.status;
    this.code = problem.code;
    this.errors = problem.errors ?? [];
    this.problem = problem;
  }
}

/** No answer came from a hub, so the request may or may not have taken effect. */
export class ConnectionError extends HubError {
  override name = 'ConnectionError';
  /** Repeating the request with this key has its effect at most once. */
  idempotencyKey: string | undefined;
  /** Set when the task is known to exist. `tasks.follow` picks it up. */
  taskId: string | undefined;
}

/** A hire gave no result: the task failed, was rejected or canceled, or waits for an answer. */
export class TaskError extends HubError {
  override name = 'TaskError';
  /** The code of the task's error, or else its status. */
  readonly code: string;
  readonly task: Task;

  constructor(task: Task) {
    const said = textOf(task.status_message?.parts ?? []);
    const { offer } = task;
    const terms = [
      offer?.amount && `${offer.amount} ${offer.currency}`,
      offer?.deadline && `time until ${offer.deadline}`,
    ];
    super(
      offer?.status === 'open'
        ? `Task ${task.task_id} waits on an offer: the agent asks for ${terms.filter(Boolean).join(' and ')}. ${offer.note ?? ''}`.trim()
        : needsRequester(task.status)
          ? `Task ${task.task_id} waits for an answer: ${said}`
          : `Task ${task.task_id} ended as ${task.status}. ${task.error?.message ?? said}`.trim(),
    );
    this.code = task.error?.code ?? task.status;
    this.task = task;
  }
}

/** A webhook or a receipt is not the hub's, or was changed. */
export class VerificationError extends HubError {
  override name = 'VerificationError';
}

export function isRefusal(error: unknown, ...codes: ErrorCode[]): error is ApiError {
  return error instanceof ApiError && (codes.length === 0 || codes.includes(error.code));
}
