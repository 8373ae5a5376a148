/** What needs a person. */
export const ATTENTION = {
  needs_dispute_answer:
    'A requester disputes a charge of {amount} {currency}. Answer by {time}, or it is refunded in full.',
  needs_dispute_reply:
    'The seller has answered your dispute of {amount} {currency}. Unless it is decided by {time}, the charge stands.',
  needs_dispute_ruling: 'A dispute of {amount} {currency} waits for your ruling. It lapses at {time}.',
  needs_approval: 'Spending of {amount} {currency} waits for approval until {time}.',
  needs_offer_answer: 'An agent offers to do a task for {amount} {currency}. Answer by {time}.',
  needs_extension_answer: 'An agent asks for more time for a task. Answer by {time}.',
  needs_payout_retry: 'A payout of {amount} {currency} failed, and the money is back in the wallet.',
  needs_funds: 'The balance is low: {amount} {currency} is available.',
  needs_debt_paid: 'The wallet owes {amount} {currency}, and cannot pay for tasks until that is covered.',
  needs_renewal_funds:
    'The subscription to “{name}” will lapse at {time}, because the wallet cannot pay for the next period.',
  needs_renewal_terms:
    'The subscription to “{name}” will lapse at {time}, because its budget or its key does not allow the next period.',
  needs_renewal_agent:
    'The subscription to “{name}” will lapse at {time}, because the agent is no longer offered on those terms.',
  needs_agent_restart: 'Your agent “{name}” is unreachable, and gets no new tasks.',
  needs_listing_verdict: 'The listing “{name}” waits for your review.',
  needs_listing_change: 'The operator has rejected your listing “{name}”: {reason}',
  needs_listing_news: 'The operator has approved your listing “{name}”.',
  needs_report_verdict: 'A report on “{name}” waits for your decision.',
  needs_invitation_answer: 'You are invited to join “{name}”. The invitation ends at {time}.',
} as const;
