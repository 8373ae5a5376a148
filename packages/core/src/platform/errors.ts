import { ERROR_STATUS, type ErrorCode, type FieldError } from '@a2a-hub/contracts/errors';
import type { z } from 'zod';
import { adviceFor, fieldErrorsOf } from './field-advice.ts';

/** Members that the problem document carries beside `code` and `detail`. */
export interface ProblemMembers {
  errors?: FieldError[];
  /** Also sent as `Retry-After`. */
  retry_after_seconds?: number;
  [member: string]: unknown;
}

/** An expected refusal. Its message is shown to the caller, so it says what to do next and holds no secret. */
export class HubError extends Error {
  readonly code: ErrorCode;
  readonly status: number;
  readonly members: ProblemMembers;

  constructor(code: ErrorCode, detail: string, members: ProblemMembers = {}) {
    super(detail);
    this.name = 'HubError';
    this.code = code;
    this.status = ERROR_STATUS[code];
    this.members = members;
  }
}

/** Used alike for what does not exist and for what belongs to another tenant. */
export function notFound(what: string): HubError {
  return new HubError('not_found', `No such ${what}. Check the id, and that your credential may see it.`);
}

export function invalidFields(errors: FieldError[], code: ErrorCode = 'validation_failed'): HubError {
  const listed = errors.slice(0, 20);
  const detail = listed.slice(0, 3).map(({ path, message }) => (path ? `${path}: ${message}` : message));
  return new HubError(code, detail.join(' '), { errors: listed });
}

export function invalidField(path: string, message: string, code?: ErrorCode): HubError {
  return invalidFields([{ path, message }], code);
}

/** Parses a caller's value, or refuses it with the path and the fix for each wrong field. */
export function parseOrRefuse<Schema extends z.ZodType>(schema: Schema, value: unknown): z.output<Schema> {
  const parsed = schema.safeParse(value, { error: adviceFor });
  if (parsed.success) return parsed.data;
  throw invalidFields(parsed.error.issues.slice(0, 20).flatMap(fieldErrorsOf));
}
