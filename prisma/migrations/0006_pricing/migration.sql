CREATE TABLE subscriptions (
  id              text COLLATE "C" PRIMARY KEY,
  tenant_id       text COLLATE "C" NOT NULL,
  agent_id        text COLLATE "C" NOT NULL,
  agent_tenant_id text COLLATE "C" NOT NULL,
  key_id          text,
  live            boolean CHECK (live),
  renews          boolean NOT NULL,
  lapse_reason    text,
  currency        text NOT NULL,
  budget_micros   bigint NOT NULL,
  price_micros    bigint NOT NULL,
  period_start    timestamptz(3) NOT NULL,
  period_end      timestamptz(3) NOT NULL,
  settlement_id   text COLLATE "C" NOT NULL,
  created_at      timestamptz(3) NOT NULL
);
-- `live` is null once a subscription has ended, so a tenant has one running subscription to an agent.
CREATE UNIQUE INDEX subscriptions_tenant_id_agent_id_live_key ON subscriptions (tenant_id, agent_id, live);
CREATE INDEX subscriptions_agent_tenant_id_id_idx ON subscriptions (agent_tenant_id, id);

CREATE TABLE mandate_keys (
  id         text COLLATE "C" PRIMARY KEY,
  tenant_id  text COLLATE "C" NOT NULL,
  name       text NOT NULL,
  kid        text NOT NULL,
  x          text NOT NULL,
  y          text NOT NULL,
  created_at timestamptz(3) NOT NULL
);
CREATE UNIQUE INDEX mandate_keys_tenant_id_kid_key ON mandate_keys (tenant_id, kid);
