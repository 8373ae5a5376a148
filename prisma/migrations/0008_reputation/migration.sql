CREATE TABLE reviews (
  id              text COLLATE "C" PRIMARY KEY,
  task_id         text COLLATE "C" NOT NULL,
  agent_id        text COLLATE "C" NOT NULL,
  agent_tenant_id text COLLATE "C" NOT NULL,
  reviewer_id     text COLLATE "C" NOT NULL,
  rating          smallint NOT NULL CHECK (rating BETWEEN 1 AND 5),
  comment         text,
  self_dealt      boolean NOT NULL,
  reply           text,
  replied_at      timestamptz(3),
  hidden_at       timestamptz(3),
  hidden_reason   text,
  created_at      timestamptz(3) NOT NULL
);
CREATE UNIQUE INDEX reviews_task_id_key ON reviews (task_id);
CREATE INDEX reviews_agent_id_id_idx ON reviews (agent_id, id);
CREATE INDEX reviews_agent_tenant_id_id_idx ON reviews (agent_tenant_id, id);
CREATE INDEX reviews_reviewer_id_id_idx ON reviews (reviewer_id, id);

CREATE TABLE agent_standings (
  agent_id        text COLLATE "C" PRIMARY KEY,
  reputation      double precision NOT NULL CHECK (reputation BETWEEN 0 AND 5),
  evidence        double precision NOT NULL DEFAULT 0,
  totals          jsonb NOT NULL,
  scored_at       timestamptz(3) NOT NULL,
  review_count    integer NOT NULL DEFAULT 0,
  rating_sum      integer NOT NULL DEFAULT 0,
  tasks_completed integer NOT NULL DEFAULT 0,
  tasks_failed    integer NOT NULL DEFAULT 0,
  disputes        integer NOT NULL DEFAULT 0,
  success_rate    double precision,
  latency_ms      integer,
  last_worked_at  timestamptz(3)
) WITH (fillfactor = 70);

CREATE TABLE votes (
  agent_id  text COLLATE "C" NOT NULL,
  tenant_id text COLLATE "C" NOT NULL,
  topic     text NOT NULL,
  count     double precision NOT NULL,
  good      double precision NOT NULL,
  lost      double precision NOT NULL,
  backing   double precision NOT NULL,
  cast_at   timestamptz(3) NOT NULL,
  PRIMARY KEY (agent_id, tenant_id, topic)
) WITH (fillfactor = 70);

CREATE TABLE fees_paid (
  tenant_id     text COLLATE "C" NOT NULL,
  currency      text NOT NULL,
  amount_micros bigint NOT NULL,
  PRIMARY KEY (tenant_id, currency)
) WITH (fillfactor = 70);
