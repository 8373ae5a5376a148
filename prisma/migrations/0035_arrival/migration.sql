ALTER TABLE tenants ADD unpaid boolean NOT NULL DEFAULT false;

ALTER TABLE top_ups ADD method text NOT NULL DEFAULT 'stripe', ALTER session_id DROP NOT NULL;
CREATE INDEX top_ups_method_status_tenant_id_idx ON top_ups (method, status, tenant_id);

CREATE TABLE x402_payments (
  top_up_id        text COLLATE "C" PRIMARY KEY REFERENCES top_ups (id) ON DELETE RESTRICT ON UPDATE CASCADE,
  network          text NOT NULL,
  asset            text NOT NULL,
  payer            text NOT NULL,
  nonce            text NOT NULL,
  payload          jsonb,
  first_block      bigint,
  give_up_at       timestamptz(3) NOT NULL,
  in_doubt         boolean NOT NULL DEFAULT false,
  tries            integer NOT NULL DEFAULT 0,
  needs_review     boolean NOT NULL DEFAULT false,
  proof            text,
  transaction_hash text,
  failure          text
);
-- A token carries out one authorization for each payer and nonce, so this is what makes a payment count once.
CREATE UNIQUE INDEX x402_payments_network_asset_payer_nonce_key ON x402_payments (network, asset, payer, nonce);
CREATE INDEX x402_payments_proof_top_up_id_idx ON x402_payments (proof, top_up_id);
