import { z } from 'zod';
import { type Chain, digestOf } from './chain.ts';
import { parseClaims, uncovered } from './refusal.ts';
import { constraintsOf, Party, type Purchase } from './shapes.ts';

const Closed = z.object({
  vct: z.literal('mandate.checkout.1'),
  checkout_hash: z.string(),
  checkout_jwt: z.string().optional(),
});

const CONSTRAINTS = [
  z.object({ type: z.literal('checkout.allowed_merchants'), allowed: z.array(Party) }),
  z.object({
    type: z.literal('checkout.line_items'),
    items: z.array(z.object({ acceptable_items: z.array(z.object({ id: z.string() })), quantity: z.int().min(1) })),
  }),
];

/** Refuses a checkout mandate that does not cover the purchase. */
export function checkCheckoutMandate({ open, closed }: Chain, { cart, checkoutHash }: Purchase): void {
  const { checkout_hash: named, checkout_jwt: disclosed } = parseClaims(Closed, closed, 'The checkout mandate');
  if (named !== checkoutHash || (disclosed !== undefined && digestOf(disclosed) !== checkoutHash)) {
    throw uncovered('checkout_hash', 'The checkout mandate is for another checkout.');
  }
  if (!open) return;
  const [{ item, quantity }] = cart.line_items;
  const rules = { kind: 'checkout', known: CONSTRAINTS, required: 'checkout.line_items' };
  for (const constraint of constraintsOf({ open, closed }, rules)) {
    if (constraint.type === 'checkout.allowed_merchants') {
      if (constraint.allowed.some(({ id }) => id === cart.merchant.id)) continue;
      throw uncovered(constraint.type, `The agent ${cart.merchant.id} is not among the disclosed merchants.`);
    }
    // A checkout is one unit of one skill, so the units pair off only with a single requirement for one unit.
    const [requirement, ...others] = constraint.items;
    if (requirement?.quantity !== quantity || others.length > 0) {
      throw uncovered(constraint.type, 'A task is one item, so the mandate must require exactly one.');
    }
    if (!requirement.acceptable_items.some(({ id }) => id === item.id)) {
      throw uncovered(constraint.type, `The skill "${item.id}" is not among the disclosed acceptable items.`);
    }
  }
}
