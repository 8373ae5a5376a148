import type { Problem } from '@a2a-hub/contracts/errors';

/** A refusal by the hub, or by a form before it asks the hub. */
export class Refusal extends Error {
  readonly problem: Pick<Problem, 'code' | 'status' | 'detail'> & Partial<Problem>;

  constructor(problem: Refusal['problem']) {
    super(problem.detail);
    this.problem = problem;
  }
}

export function fieldRefusal(path: string, message: string): Refusal {
  return new Refusal({ code: 'validation_failed', status: 422, detail: message, errors: [{ path, message }] });
}

/** True when asking again cannot help. */
export function isFinal(error: unknown): error is Refusal {
  return error instanceof Refusal && error.problem.status < 500;
}
