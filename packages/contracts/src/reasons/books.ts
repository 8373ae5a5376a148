/** Why the audit finds fault with the books. */
export const BOOKS = {
  transfer_unbalanced: 'Its {count} entries sum to {sum}.',
  currency_mixed: 'It is in {currency}, and moves money in {wallet}.',
  balance_differs: 'Its account {account} shows {shown}, and its entries sum to {sum}.',
  hold_differs: 'The open settlement is for {amount}, and its open hold for {held}.',
  held_differs: 'It holds {held}, and its open settlements are for {sum}.',
  payment_differs:
    'The settlement charges {amount} with a fee of {fee}, and the ledger {booked} with a fee of {bookedFee}.',
  fee_differs: 'Its fee is {fee}, and {bps} basis points of {amount} are not that.',
  settlement_differs:
    'The task is {status} with a budget of {budget}, and its settlement is {settlementStatus} for {amount}.',
  charge_differs: 'It is for {amount}, and the price, the usage and any ruling come to {due}.',
  period_charge_differs: 'It is for {amount}, and its price less {days} days without access is {due}.',
  counter_differs: 'It shows {shown}, and its settlements are for {sum}.',
  timer_missing: 'No job "{job}" would ever end it.',
  period_not_held: 'A running subscription has one held period, at its price.',
  top_up_differs: 'It should have brought in {due}, and the ledger has {booked}.',
  payout_differs: 'It is {status} for {amount}, and the ledger has {pending} on its way and {gone} gone.',
  closing_differs: 'The sums of {row} are {kept}, and its records add up to {due}.',
  invoice_differs:
    'Its documents for {month} come to {shown} with fees of {shownFee}, and the ledger to {due} with fees of {dueFee}.',
  invoice_lines_differ: 'It is for {amount}, and its lines add up to {sum}.',
  invoice_number_skipped: 'The number before it is missing.',
  month_expected: 'Give a year and a month, such as 2030-01.',
  country_unknown: 'Give the two letters of a country, such as US or CN.',
} as const;
