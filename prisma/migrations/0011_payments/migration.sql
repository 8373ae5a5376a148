CREATE TABLE receipts (
  settlement_id   text COLLATE "C" PRIMARY KEY,
  receipt         text NOT NULL,
  payment_receipt text
);

CREATE TABLE top_ups (
  id            text COLLATE "C" PRIMARY KEY,
  tenant_id     text COLLATE "C" NOT NULL,
  status        text NOT NULL,
  currency      text NOT NULL,
  amount_micros bigint NOT NULL CHECK (amount_micros > 0),
  session_id    text NOT NULL,
  payment_id    text,
  checkout_url  text,
  created_at    timestamptz(3) NOT NULL,
  paid_at       timestamptz(3)
);
CREATE UNIQUE INDEX top_ups_session_id_key ON top_ups (session_id);
CREATE UNIQUE INDEX top_ups_payment_id_key ON top_ups (payment_id);
CREATE INDEX top_ups_tenant_id_id_idx ON top_ups (tenant_id, id);

CREATE TABLE top_up_reversals (
  id            text COLLATE "C" PRIMARY KEY,
  top_up_id     text COLLATE "C" NOT NULL REFERENCES top_ups (id) ON DELETE RESTRICT ON UPDATE CASCADE,
  kind          text NOT NULL,
  amount_micros bigint NOT NULL CHECK (amount_micros > 0),
  undone        boolean NOT NULL
);
CREATE INDEX top_up_reversals_top_up_id_idx ON top_up_reversals (top_up_id);

CREATE TABLE payout_accounts (
  tenant_id  text COLLATE "C" PRIMARY KEY,
  account_id text NOT NULL,
  created_at timestamptz(3) NOT NULL
);

CREATE TABLE payouts (
  id              text COLLATE "C" PRIMARY KEY,
  tenant_id       text COLLATE "C" NOT NULL,
  status          text NOT NULL,
  currency        text NOT NULL,
  amount_micros   bigint NOT NULL CHECK (amount_micros > 0),
  reversed_micros bigint NOT NULL DEFAULT 0,
  account_id      text,
  reference       text,
  failure         text,
  created_at      timestamptz(3) NOT NULL,
  paid_at         timestamptz(3),
  CONSTRAINT payouts_reverse_at_most_all CHECK (reversed_micros BETWEEN 0 AND amount_micros)
);
CREATE INDEX payouts_tenant_id_id_idx ON payouts (tenant_id, id);

-- Payouts run while this holds the oid of the table above. Restoring a dump gives that table another oid.
CREATE TABLE payout_permits (
  table_oid bigint PRIMARY KEY
);
INSERT INTO payout_permits VALUES ('payouts'::regclass::oid::bigint);
