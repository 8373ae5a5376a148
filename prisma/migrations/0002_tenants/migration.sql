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

CREATE TABLE users (
  id         text COLLATE "C" PRIMARY KEY,
  issuer     text NOT NULL,
  subject    text NOT NULL,
  name       text NOT NULL,
  email      text,
  founded_at timestamptz(3),
  created_at timestamptz(3) NOT NULL
);
CREATE UNIQUE INDEX users_issuer_subject_key ON users (issuer, subject);

CREATE TABLE memberships (
  id         text COLLATE "C" PRIMARY KEY,
  tenant_id  text COLLATE "C" NOT NULL REFERENCES tenants ON UPDATE CASCADE ON DELETE RESTRICT,
  user_id    text COLLATE "C" NOT NULL REFERENCES users ON UPDATE CASCADE ON DELETE CASCADE,
  role       text NOT NULL CHECK (role IN ('owner', 'member', 'viewer')),
  created_at timestamptz(3) NOT NULL
);
CREATE UNIQUE INDEX memberships_tenant_id_user_id_key ON memberships (tenant_id, user_id);
CREATE INDEX memberships_user_id_idx ON memberships (user_id);

CREATE TABLE invitations (
  id         text COLLATE "C" PRIMARY KEY,
  tenant_id  text COLLATE "C" NOT NULL,
  role       text NOT NULL,
  email      text,
  token_hash text NOT NULL,
  created_at timestamptz(3) NOT NULL,
  expires_at timestamptz(3) NOT NULL
);
CREATE UNIQUE INDEX invitations_token_hash_key ON invitations (token_hash);
CREATE INDEX invitations_tenant_id_id_idx ON invitations (tenant_id, id);

CREATE TABLE sessions (
  token_hash text COLLATE "C" PRIMARY KEY,
  user_id    text COLLATE "C" REFERENCES users ON UPDATE CASCADE ON DELETE CASCADE,
  tenant_id  text COLLATE "C",
  key_id     text COLLATE "C",
  secret_tag text,
  expires_at timestamptz(3) NOT NULL
);
