ALTER TABLE agents
  ADD review text CHECK (review IN ('pending', 'approved', 'rejected')),
  ADD review_reason text,
  ADD review_changed_at timestamptz(3),
  ADD review_digest text,
  ADD approved_digest text,
  DROP CONSTRAINT agents_status_is_derived,
  ADD CONSTRAINT agents_status_is_derived CHECK (status = CASE
    WHEN owner_state = 'retired' THEN 'retired'
    WHEN suspension IS NOT NULL OR tenant_suspended THEN 'suspended'
    WHEN review = 'pending' THEN 'pending_review'
    WHEN review = 'rejected' THEN 'rejected'
    WHEN owner_state = 'paused' OR pending_version_id IS NOT NULL THEN 'paused'
    WHEN NOT reachable THEN 'unreachable'
    ELSE 'active' END);

CREATE TABLE agent_reports (
  id                 text COLLATE "C" PRIMARY KEY,
  agent_id           text COLLATE "C" NOT NULL REFERENCES agents (id) ON DELETE RESTRICT ON UPDATE CASCADE,
  agent_name         text NOT NULL,
  reporter_tenant_id text COLLATE "C" NOT NULL,
  reason             text NOT NULL,
  status             text NOT NULL DEFAULT 'open' CHECK (status IN ('open', 'upheld', 'dismissed')),
  created_at         timestamptz(3) NOT NULL,
  resolved_at        timestamptz(3)
);
CREATE INDEX agent_reports_status_id_idx ON agent_reports (status, id);
CREATE INDEX agent_reports_agent_id_idx ON agent_reports (agent_id);
CREATE INDEX agent_reports_reporter_tenant_id_id_idx ON agent_reports (reporter_tenant_id, id);

ALTER TABLE tenants ADD terms_url text, ADD terms_accepted_at timestamptz(3);

CREATE TABLE former_founders (
  identity_tag text COLLATE "C" PRIMARY KEY
);
