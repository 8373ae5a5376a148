CREATE TABLE webhooks (
  id              text COLLATE "C" PRIMARY KEY,
  tenant_id       text COLLATE "C" NOT NULL,
  url             text NOT NULL,
  events          text[],
  description     text,
  disabled_reason text,
  failing_since   timestamptz(3),
  created_at      timestamptz(3) NOT NULL
);
CREATE INDEX webhooks_tenant_id_id_idx ON webhooks (tenant_id, id);

CREATE TABLE delivery_secrets (
  owner_id            text COLLATE "C" PRIMARY KEY,
  secret              text NOT NULL,
  previous_secret     text,
  previous_expires_at timestamptz(3)
);

CREATE TABLE push_configs (
  id         text COLLATE "C" PRIMARY KEY,
  task_id    text COLLATE "C" NOT NULL,
  config_id  text COLLATE "C" NOT NULL,
  tenant_id  text COLLATE "C" NOT NULL,
  context_id text NOT NULL,
  version    text NOT NULL,
  url        text NOT NULL,
  secrets    text NOT NULL,
  last_seq   integer NOT NULL
);
CREATE UNIQUE INDEX push_configs_task_id_config_id_key ON push_configs (task_id, config_id);

CREATE TABLE deliveries (
  id              text COLLATE "C" PRIMARY KEY,
  tenant_id       text COLLATE "C" NOT NULL,
  kind            text NOT NULL,
  target_id       text COLLATE "C" NOT NULL,
  channel         text COLLATE "C" NOT NULL,
  url             text NOT NULL,
  subject_id      text COLLATE "C" NOT NULL,
  seq             integer NOT NULL,
  type            text NOT NULL,
  data            jsonb NOT NULL,
  status          text NOT NULL,
  failures        integer NOT NULL,
  attempts        jsonb NOT NULL,
  next_attempt_at timestamptz(3),
  created_at      timestamptz(3) NOT NULL,
  CONSTRAINT deliveries_pending_are_due CHECK ((status = 'pending') = (next_attempt_at IS NOT NULL))
);
CREATE INDEX deliveries_tenant_id_id_idx ON deliveries (tenant_id, id);
CREATE INDEX deliveries_target_id_id_idx ON deliveries (target_id, id);
CREATE INDEX deliveries_subject_id_idx ON deliveries (subject_id);
CREATE INDEX deliveries_due_idx ON deliveries (channel, next_attempt_at, id) WHERE status = 'pending';
CREATE INDEX deliveries_retried_push_idx ON deliveries (target_id, seq)
  WHERE status = 'pending' AND kind = 'push' AND failures > 0;
