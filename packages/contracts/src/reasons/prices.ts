/** What the hub says of prices, offers and refunds. */
export const PRICES = {
  unit_price: '{rate} {currency} a {unit}',
  least_price: 'at least {amount} {currency} a task',
  tiers_overlap: 'Two tiers start at the same unit. Keep one of them.',
  not_of_this_model: 'The model "{model}" does not use this field, so it was left out.',
  priced_by_offer: 'The agent names a price for each task. Send accept_offers, or name it with agent_id.',
  trial_taken: 'Another task took the last free one. Send this again.',
  offer_empty: 'Name an amount, a later deadline, or both.',
  offer_currency_differs: 'An offer for this task must be in {currency}.',
  offer_deadline_out_of_range: 'Give a time after the present deadline, at most {days} days after the task was sent.',
  offer_unusable: "The agent's offer could not be used. {cause}",
  offer_open:
    'The agent has made an offer. Accept it at POST /tasks/{task}/offer/accept, or decline it at /offer/decline.',
  no_offer_open: 'The task has no open offer. Read it again.',
  offer_replaced: "That is not the task's open offer. Read the task again, and answer the offer that it shows.",
  offer_too_late: 'The deadline has passed, so the offer can no longer be accepted.',
  offer_past_parent:
    "The offer's deadline is later than that of the task's parent or project. Decline it, or get more time there first.",
  offer_past_mandate: 'The mandate covers {amount} {currency} for this task, and the offer is for more. Decline it.',
  offer_declined: "The requester declined the agent's price.",
  not_the_payee: 'Only the tenant that was paid, or the operator, may refund a settlement.',
  key_cannot_refund: 'A key with spending limits cannot give refunds. Use a key without them.',
  refund_needs_settled: 'The settlement is {status}. Only a settled charge can be refunded.',
  nothing_to_refund: 'Nothing is left of this charge to refund.',
  refundable_money: 'money that can pay this refund',
  refund_differs: 'Its refunds come to {amount} with a fee of {fee}, and should come to {due} with a fee of {dueFee}.',
  trials_differ: 'It shows {shown} free tasks, and {count} were given.',
} as const;
