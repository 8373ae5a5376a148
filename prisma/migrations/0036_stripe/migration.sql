ALTER TABLE top_ups ADD fee_micros bigint NOT NULL DEFAULT 0, ADD cost_due_at timestamptz(3);
UPDATE top_ups SET cost_due_at = paid_at WHERE method = 'stripe' AND status = 'paid';
CREATE INDEX top_ups_cost_due_at_idx ON top_ups (cost_due_at);

ALTER TABLE top_up_reversals ADD fee_micros bigint NOT NULL DEFAULT 0, ADD round integer NOT NULL DEFAULT 0,
  ADD movements integer NOT NULL DEFAULT 0;

ALTER TABLE payout_accounts ADD api text NOT NULL DEFAULT 'v1', ADD ready boolean NOT NULL DEFAULT false;
UPDATE payout_accounts SET ready = true WHERE account_id IN (SELECT account_id FROM payouts);

ALTER TABLE payouts ADD source_type text;
-- A payout that is under way may have been sent already, and its idempotency key holds only for the same request.
UPDATE payouts SET source_type = 'card' WHERE status = 'pending';

CREATE TABLE stripe_costs (
  id            text COLLATE "C" PRIMARY KEY,
  kind          text NOT NULL,
  currency      text NOT NULL,
  amount_micros bigint NOT NULL,
  created_at    timestamptz(3) NOT NULL
);
CREATE INDEX stripe_costs_kind_created_at_idx ON stripe_costs (kind, created_at);
