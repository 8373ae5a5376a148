/** What stands in the way of a payment through Stripe, and what a checkup of the account finds. */
export const STRIPE = {
  top_up_too_small: 'The smallest top-up is {minimum} {currency}.',
  too_many_top_ups: 'A tenant has at most {limit} unpaid top-ups. Pay one, or wait a day for them to expire.',
  top_up_currency: 'This hub takes top-ups in {currencies}.',
  payout_under_way: 'A payout to this account is under way. Try again once it has ended.',
  payout_account_gone: 'Stripe no longer has this payout account. Remove it, and set up another.',
  stripe_needs_email: 'Stripe needs an email address to open the account.',
  stripe_locked_out: "Stripe does not let this hub do that. Trying again will not help, so tell the hub's operator.",
  stripe_key_works: 'The key works, and the account can take payments.',
  stripe_test_mode: 'The key is for test mode, so no real money moves. Set a live key before you open the hub.',
  stripe_not_activated: "The account cannot take payments yet. Finish its activation in Stripe's dashboard.",
  stripe_key_wrong: 'Stripe does not know this key. Set {setting} to a current secret key, and restart the hub.',
  stripe_check_refused:
    'Stripe refused to show this. If the key is restricted, give it the right that Stripe names: {words}',
  stripe_webhook_works: 'The endpoint gets every event that the hub needs.',
  stripe_webhook_missing:
    'No webhook endpoint leads to the hub. Add one for your own account at {url}, with these events: {events}.',
  stripe_events_missing: "Add these events to the hub's webhook endpoint: {events}.",
  stripe_connect_works: 'Connect is on.',
  stripe_connect_untried:
    "No seller has an account yet, so Connect is untried. Complete its platform profile in Stripe's dashboard, and run {command} in test mode.",
  stripe_unreconciled: 'Payouts are off since a restore. Reconcile with Stripe to turn them on.',
  stripe_payouts_manual: 'Money stays in the Stripe balance until you pay it out.',
  stripe_payouts_automatic:
    "Stripe moves the balance to your bank by itself, which leaves nothing to pay sellers from. Set the payout schedule to manual in Stripe's dashboard.",
  stripe_currencies: 'The account keeps balances in {currencies}.',
  stripe_currency_lacking:
    "The account keeps no balance in {currencies}, so the hub cannot take or pay that through Stripe. Add it as a settlement currency in Stripe's dashboard, and name it in {setting}.",
  stripe_balance_covers: 'The Stripe balance covers what the hub owes.',
  stripe_balance_short:
    "The hub owes its tenants {owed} {currency}, and the Stripe balance lacks {lacking} {currency} of that. Add funds in Stripe's dashboard, or pay sellers by other means.",
  stripe_fees_covered: "The hub's fees cover Stripe's so far.",
  stripe_fees_exceed:
    'Stripe has charged {cost} {currency}, and the hub has earned {fees} {currency}. Raise one of these settings: {settings}.',
} as const;
