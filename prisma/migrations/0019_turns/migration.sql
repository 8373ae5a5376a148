-- The feed reads each tenant's commits in order, so the tenant leads the key, and a commit still writes one index entry.
ALTER TABLE event_outbox ADD tenant_id text COLLATE "C" NOT NULL DEFAULT '';
UPDATE event_outbox SET tenant_id = coalesce(
  (SELECT audience[1] FROM events WHERE subject_id = event_outbox.subject_id AND seq = event_outbox.first_seq), '');
ALTER TABLE event_outbox DROP CONSTRAINT event_outbox_pkey, ADD PRIMARY KEY (tenant_id, id);

CREATE TABLE set_aside_events (
  id           text COLLATE "C" PRIMARY KEY,
  tenant_id    text COLLATE "C" NOT NULL,
  subject_id   text COLLATE "C" NOT NULL,
  seq          integer NOT NULL,
  type         text NOT NULL,
  error        text NOT NULL,
  set_aside_at timestamptz(3) NOT NULL
);
CREATE INDEX set_aside_events_subject_id_idx ON set_aside_events (subject_id);

ALTER TABLE webhooks ADD after_position bigint NOT NULL DEFAULT 0;

ALTER TABLE outbox ADD tenant_id text COLLATE "C", ADD set_aside_id text COLLATE "C", ADD set_aside_at timestamptz(3), ADD error text;
CREATE INDEX outbox_set_aside_idx ON outbox (set_aside_id) WHERE set_aside_id IS NOT NULL;

-- Sets when each {kind, subject_id, due_at, tenant_id?} is next looked at. A null due_at clears it. Of two for one job, the last counts.
CREATE OR REPLACE FUNCTION schedule_jobs(jobs jsonb) RETURNS void LANGUAGE plpgsql
SET plan_cache_mode = force_generic_plan SET enable_seqscan = off SET enable_hashjoin = off SET enable_mergejoin = off AS $$
BEGIN
  WITH job AS (
    SELECT DISTINCT ON (kind, subject_id) kind, subject_id, due_at, tenant_id
    FROM jsonb_populate_recordset(NULL::outbox, jobs) WITH ORDINALITY ORDER BY kind, subject_id, ordinality DESC),
  cleared AS (
    DELETE FROM outbox USING job WHERE job.due_at IS NULL AND (outbox.kind, outbox.subject_id) = (job.kind, job.subject_id))
  INSERT INTO outbox (kind, subject_id, due_at, tenant_id) SELECT * FROM job WHERE job.due_at IS NOT NULL
  ON CONFLICT (kind, subject_id) DO UPDATE SET due_at = excluded.due_at, revision = excluded.revision,
    tenant_id = coalesce(excluded.tenant_id, outbox.tenant_id),
    -- A job that is set aside stays in the operator's view until a run succeeds.
    failures = CASE WHEN outbox.set_aside_id IS NULL THEN 0 ELSE outbox.failures END;
END $$;

-- Tasks may be waiting for agents that are suspended already.
INSERT INTO outbox (kind, subject_id, due_at, tenant_id)
SELECT 'task.withdraw', id, updated_at, tenant_id FROM agents
WHERE status = 'suspended' AND EXISTS (SELECT FROM tasks WHERE executor_id = agents.id AND completed_at IS NULL);
