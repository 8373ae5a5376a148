CREATE TABLE tenants (
  id           text COLLATE "C" PRIMARY KEY,
  name         text NOT NULL,
  suspended_at timestamptz(3),
  created_at   timestamptz(3) NOT NULL
);

CREATE TABLE api_keys (
  id                      text COLLATE "C" PRIMARY KEY,
  tenant_id               text COLLATE "C" NOT NULL REFERENCES tenants ON UPDATE CASCADE ON DELETE RESTRICT,
  name                    text NOT NULL,
  scopes                  text[],
  secret_hash             text NOT NULL,
  hint                    text NOT NULL,
  previous_hash           text,
  previous_expires_at     timestamptz(3),
  default_budget_micros   bigint NOT NULL,
  default_budget_currency text NOT NULL,
  limits_currency         text NOT NULL,
  per_task_micros         bigint,
  per_day_micros          bigint,
  per_month_micros        bigint,
  allowed                 jsonb NOT NULL,
  created_at              timestamptz(3) NOT NULL,
  rotated_at              timestamptz(3),
  revoked_at              timestamptz(3)
);
CREATE INDEX api_keys_tenant_id_id_idx ON api_keys (tenant_id, id);

CREATE TABLE signing_keys (
  id          text COLLATE "C" PRIMARY KEY,
  purpose     text NOT NULL,
  current_for text,
  public_jwk  jsonb NOT NULL,
  private_key text,
  created_at  timestamptz(3) NOT NULL,
  retired_at  timestamptz(3)
);
CREATE UNIQUE INDEX signing_keys_current_for_key ON signing_keys (current_for);

-- Unlogged, since a crash may forget a minute's counts.
CREATE UNLOGGED TABLE rate_windows (
  key     text COLLATE "C" PRIMARY KEY,
  granted integer NOT NULL,
  ends_at timestamptz(3) NOT NULL
);
