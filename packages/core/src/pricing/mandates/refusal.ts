import type { MandateError } from '@a2a-hub/contracts/mandates';
import type { z } from 'zod';

/** Why a mandate does not authorise a purchase, in AP2's own terms. */
export class MandateRefusal extends Error {
  readonly error: MandateError;
  /** The `type` of the constraint that failed, or the name of the check. */
  readonly constraint: string;

  constructor(error: MandateError, constraint: string, description: string) {
    super(description);
    this.error = error;
    this.constraint = constraint;
  }
}

/** The token cannot be trusted. */
export function unverified(check: string, description: string): MandateRefusal {
  return new MandateRefusal('invalid_credential', check, description);
}

/** The token is authentic, and does not cover this purchase. */
export function uncovered(constraint: string, description: string): MandateRefusal {
  return new MandateRefusal('invalid_mandate', constraint, description);
}

export function unresolved(constraint: string, description: string): MandateRefusal {
  return new MandateRefusal('unresolved_constraint', constraint, description);
}

export function parseClaims<Shape extends z.ZodType>(shape: Shape, claims: unknown, what: string): z.output<Shape> {
  const parsed = shape.safeParse(claims);
  if (parsed.success) return parsed.data;
  const [issue] = parsed.error.issues;
  throw unverified('schema', `${what} is malformed at "${issue?.path.join('.')}": ${issue?.message}.`);
}
