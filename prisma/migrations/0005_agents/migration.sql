-- Schemas and cards are kept as text, since jsonb would reorder the keys that forms are built from.
CREATE TABLE agent_versions (
  id                   text COLLATE "C" PRIMARY KEY,
  agent_id             text COLLATE "C" NOT NULL,
  number               integer NOT NULL DEFAULT 1,
  cause                text NOT NULL DEFAULT 'registration',
  description          jsonb NOT NULL,
  skill_tags           text[],
  skills               jsonb NOT NULL,
  examples             text[],
  pricing              jsonb NOT NULL,
  connection           jsonb NOT NULL,
  input_schema         text,
  output_schema        text,
  max_concurrency      integer,
  max_duration_seconds integer,
  card                 text,
  profile              text,
  signature            jsonb,
  warnings             jsonb NOT NULL DEFAULT '[]',
  created_at           timestamptz(3) NOT NULL
);
CREATE UNIQUE INDEX agent_versions_agent_id_number_key ON agent_versions (agent_id, number);
CREATE TRIGGER agent_versions_are_final BEFORE UPDATE ON agent_versions
  FOR EACH STATEMENT EXECUTE FUNCTION forbid_change();

CREATE TABLE agents (
  id                 text COLLATE "C" PRIMARY KEY,
  tenant_id          text COLLATE "C" NOT NULL,
  name               text NOT NULL,
  tenant_name_key    text COLLATE "C",
  public_name_key    text COLLATE "C",
  visibility         text NOT NULL CHECK (visibility IN ('public', 'private')),
  shared_with        text[],
  version_id         text COLLATE "C" NOT NULL,
  pending_version_id text COLLATE "C",
  overrides          text NOT NULL DEFAULT '{}',
  auth               text,
  signing_secret     text NOT NULL,
  status             text NOT NULL DEFAULT 'active',
  status_reason      text,
  owner_state        text NOT NULL DEFAULT 'listed' CHECK (owner_state IN ('listed', 'paused', 'retired')),
  suspension         text,
  tenant_suspended   boolean NOT NULL DEFAULT false,
  reachable          boolean NOT NULL DEFAULT true,
  card_url           text,
  endpoint_hosts     text[],
  verified_domain    text,
  verified_at        timestamptz(3),
  revision           integer NOT NULL DEFAULT 0,
  created_at         timestamptz(3) NOT NULL,
  updated_at         timestamptz(3) NOT NULL,
  CONSTRAINT agents_version_id_fkey FOREIGN KEY (version_id) REFERENCES agent_versions (id)
    ON DELETE RESTRICT ON UPDATE CASCADE,
  -- The status is stored so that queries can filter on it, but only these fields decide it.
  CONSTRAINT agents_status_is_derived CHECK (status = CASE
    WHEN owner_state = 'retired' THEN 'retired'
    WHEN suspension IS NOT NULL OR tenant_suspended THEN 'suspended'
    WHEN owner_state = 'paused' OR pending_version_id IS NOT NULL THEN 'paused'
    WHEN NOT reachable THEN 'unreachable'
    ELSE 'active' END)
);
CREATE UNIQUE INDEX agents_version_id_key ON agents (version_id);
CREATE UNIQUE INDEX agents_public_name_key_key ON agents (public_name_key);
CREATE UNIQUE INDEX agents_tenant_id_tenant_name_key_key ON agents (tenant_id, tenant_name_key);
CREATE INDEX agents_tenant_id_id_idx ON agents (tenant_id, id);
CREATE INDEX agents_endpoint_hosts_idx ON agents USING gin (endpoint_hosts);
CREATE INDEX agents_status_id_idx ON agents (status, id);
CREATE TRIGGER agents_keep_their_tenant BEFORE UPDATE OF tenant_id ON agents
  FOR EACH ROW WHEN (OLD.tenant_id <> NEW.tenant_id) EXECUTE FUNCTION forbid_change();

CREATE TABLE agent_health (
  agent_id       text COLLATE "C" PRIMARY KEY,
  uptime         double precision,
  failures       integer NOT NULL DEFAULT 0,
  last_check     jsonb,
  checked_at     timestamptz(3),
  tested_at      timestamptz(3),
  polled_at      timestamptz(3),
  last_worked_at timestamptz(3),
  task_failed_at timestamptz(3),
  card_etag      text,
  refreshed_at   timestamptz(3),
  refresh_error  text,
  proven_at      timestamptz(3),
  check_due_at   timestamptz(3),
  refresh_due_at timestamptz(3),
  proof_due_at   timestamptz(3),
  CONSTRAINT agent_health_agent_id_fkey FOREIGN KEY (agent_id) REFERENCES agents (id) ON DELETE CASCADE ON UPDATE CASCADE
) WITH (fillfactor = 70);
CREATE INDEX agent_health_check_due_at_idx ON agent_health (check_due_at);
CREATE INDEX agent_health_refresh_due_at_idx ON agent_health (refresh_due_at);
CREATE INDEX agent_health_proof_due_at_idx ON agent_health (proof_due_at);

CREATE TABLE agent_status_changes (
  id         text COLLATE "C" PRIMARY KEY,
  agent_id   text COLLATE "C" NOT NULL,
  status     text NOT NULL,
  reason     text,
  changed_at timestamptz(3) NOT NULL
);
CREATE INDEX agent_status_changes_agent_id_changed_at_idx ON agent_status_changes (agent_id, changed_at);
