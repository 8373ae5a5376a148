import { isDeepStrictEqual } from 'node:util';
import { z } from 'zod';
import { parseClaims, uncovered, unresolved, unverified } from './refusal.ts';

export const Party = z.object({ id: z.string().optional(), name: z.string().optional() });

/** The parts of a UCP Checkout that mandates are checked against. Amounts are minor units. */
export const Cart = z.object({
  merchant: z.object({ id: z.string(), name: z.string() }),
  line_items: z.tuple([z.object({ item: z.object({ id: z.string() }), quantity: z.int() })]),
  currency: z.string(),
  totals: z.array(z.object({ type: z.string(), amount: z.int() })),
});

/** What is being bought: a Checkout JWT whose signature has been checked. */
export interface Purchase {
  cart: z.output<typeof Cart>;
  checkoutHash: string;
}

const Typed = z.looseObject({ type: z.string() });

/** Claims of an open mandate that are about the mandate itself. Every other claim is a preset. */
const OWN_CLAIMS = new Set(['vct', 'constraints', 'cnf', 'iat', 'nbf', 'exp', 'iss', 'sub', 'jti']);

/** Checks an open mandate's form and its presets, and returns its constraints. One that is unknown refuses it. */
export function constraintsOf<Known extends z.ZodObject<{ type: z.ZodLiteral<string> }>>(
  { open, closed }: { open: Record<string, unknown>; closed: Record<string, unknown> },
  rules: { kind: string; known: readonly Known[]; required: string },
): z.output<Known>[] {
  const what = `The open ${rules.kind} mandate`;
  const shape = z.object({ vct: z.literal(`mandate.${rules.kind}.open.1`), constraints: z.array(Typed) });
  const constraints = parseClaims(shape, open, what).constraints.map((constraint) => {
    const { type } = constraint;
    const known = rules.known.find((candidate) => candidate.shape.type.value === type);
    if (!known) throw unresolved(type, `The hub does not know the constraint "${type}".`);
    const extra = Object.keys(constraint).find((field) => !Object.hasOwn(known.shape, field));
    if (extra) throw unresolved(type, `The hub does not know the field "${extra}" of "${type}".`);
    return parseClaims(known, constraint, `The constraint "${type}"`);
  });
  if (!constraints.some(({ type }) => type === rules.required)) {
    throw unverified(rules.required, `${what} must have the constraint "${rules.required}".`);
  }
  for (const [claim, preset] of Object.entries(open)) {
    if (OWN_CLAIMS.has(claim) || isDeepStrictEqual(closed[claim], preset)) continue;
    throw uncovered(claim, `${what} sets "${claim}", and the closed one does not repeat it unchanged.`);
  }
  return constraints;
}
