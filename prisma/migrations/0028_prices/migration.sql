-- Offers, time in the queue, and refunds. `tasks/machine/state.ts` and prisma/models explain the columns.
ALTER TABLE tasks ADD queue_until timestamptz(3), ADD accept_offers boolean, ADD offer jsonb;
ALTER TABLE past_attempts ADD unit_price jsonb;
CALL define_update_tasks();

CREATE TABLE refunds (
  id              text COLLATE "C" PRIMARY KEY,
  settlement_id   text COLLATE "C" NOT NULL,
  task_id         text COLLATE "C",
  payer_id        text COLLATE "C" NOT NULL,
  payee_id        text COLLATE "C" NOT NULL,
  agent_id        text COLLATE "C" NOT NULL,
  currency        text NOT NULL,
  amount_micros   bigint NOT NULL,
  fee_micros      bigint NOT NULL,
  total_micros    bigint NOT NULL,
  earnings_micros bigint NOT NULL,
  settled_at      timestamptz(3) NOT NULL,
  by_operator     boolean NOT NULL,
  reason          text NOT NULL,
  created_at      timestamptz(3) NOT NULL,
  CONSTRAINT refunds_fee_within_amount CHECK (amount_micros > 0 AND fee_micros BETWEEN 0 AND amount_micros)
);
CREATE UNIQUE INDEX refunds_settlement_id_total_micros_key ON refunds (settlement_id, total_micros);
CREATE INDEX refunds_payer_id_id_idx ON refunds (payer_id, id);
CREATE INDEX refunds_payee_id_id_idx ON refunds (payee_id, id);
CREATE INDEX refunds_payee_id_settled_at_idx ON refunds (payee_id, settled_at);
CREATE INDEX refunds_created_at_idx ON refunds (created_at);

ALTER TABLE reviews ADD of_trial boolean NOT NULL DEFAULT false;
-- A refund weighs all of one tenant's votes anew.
CREATE INDEX votes_tenant_id_idx ON votes (tenant_id);
