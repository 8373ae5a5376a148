CREATE TABLE events (
  subject_id text COLLATE "C" NOT NULL,
  seq        integer NOT NULL,
  type       text NOT NULL,
  data       jsonb NOT NULL,
  actor      text NOT NULL,
  audience   text[],
  created_at timestamptz(3) NOT NULL,
  PRIMARY KEY (subject_id, seq)
);
-- No query filters on these, and sorting their samples would be most of the cost of ANALYZE.
ALTER TABLE events ALTER data SET STATISTICS 0, ALTER actor SET STATISTICS 0, ALTER audience SET STATISTICS 0;

-- Both outboxes are small and churn fast, so they are vacuumed by a count of dead rows.
CREATE TABLE event_outbox (
  id         bigserial PRIMARY KEY,
  subject_id text COLLATE "C" NOT NULL,
  first_seq  integer NOT NULL,
  last_seq   integer NOT NULL
) WITH (autovacuum_vacuum_scale_factor = 0, autovacuum_vacuum_threshold = 5000);

CREATE TABLE outbox (
  kind         text COLLATE "C" NOT NULL,
  subject_id   text COLLATE "C" NOT NULL,
  due_at       timestamptz(3) NOT NULL,
  revision     bigserial,
  failures     integer NOT NULL DEFAULT 0,
  locked_until timestamptz(3),
  PRIMARY KEY (kind, subject_id)
) WITH (autovacuum_vacuum_scale_factor = 0, autovacuum_vacuum_threshold = 5000);
CREATE INDEX outbox_due_at_idx ON outbox (due_at);

CREATE TABLE audit_records (
  id         text COLLATE "C" PRIMARY KEY,
  tenant_id  text,
  actor      text NOT NULL,
  action     text NOT NULL,
  subject_id text NOT NULL,
  details    jsonb NOT NULL,
  created_at timestamptz(3) NOT NULL
);
CREATE INDEX audit_records_tenant_id_id_idx ON audit_records (tenant_id, id);
CREATE INDEX audit_records_subject_id_id_idx ON audit_records (subject_id, id);
CREATE TRIGGER audit_records_are_final BEFORE UPDATE OR DELETE OR TRUNCATE ON audit_records
  FOR EACH STATEMENT EXECUTE FUNCTION forbid_change();

-- Logs events, which are consecutive within each subject, and queues them for their consumers.
CREATE FUNCTION log_events(logged jsonb) RETURNS void LANGUAGE plpgsql SET plan_cache_mode = force_generic_plan AS $$
BEGIN
  WITH event AS (
    INSERT INTO events SELECT * FROM jsonb_populate_recordset(NULL::events, logged) RETURNING subject_id, seq)
  INSERT INTO event_outbox (subject_id, first_seq, last_seq)
  SELECT subject_id, min(seq), max(seq) FROM event GROUP BY subject_id;
END $$;

-- Sets when each {kind, subject_id, due_at} is next looked at. A null due_at clears it. Of two for one job, the last counts.
CREATE FUNCTION schedule_jobs(jobs jsonb) RETURNS void LANGUAGE plpgsql
SET plan_cache_mode = force_generic_plan SET enable_seqscan = off SET enable_hashjoin = off SET enable_mergejoin = off AS $$
BEGIN
  WITH job AS (
    SELECT DISTINCT ON (kind, subject_id) kind, subject_id, due_at
    FROM jsonb_populate_recordset(NULL::outbox, jobs) WITH ORDINALITY ORDER BY kind, subject_id, ordinality DESC),
  cleared AS (
    DELETE FROM outbox USING job WHERE job.due_at IS NULL AND (outbox.kind, outbox.subject_id) = (job.kind, job.subject_id))
  INSERT INTO outbox (kind, subject_id, due_at) SELECT * FROM job WHERE job.due_at IS NOT NULL
  ON CONFLICT (kind, subject_id) DO UPDATE SET due_at = excluded.due_at, revision = excluded.revision, failures = 0;
END $$;
