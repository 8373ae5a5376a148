CREATE TABLE batches (
  id               text COLLATE "C" PRIMARY KEY,
  tenant_id        text COLLATE "C" NOT NULL,
  project_id       text COLLATE "C" NOT NULL,
  sender           text NOT NULL,
  terms            text,
  agent_id         text,
  type             text,
  concurrency      integer NOT NULL,
  total            integer NOT NULL,
  taken            integer NOT NULL DEFAULT 0,
  next_row         integer NOT NULL DEFAULT 0,
  run_rows         integer NOT NULL,
  kept_bytes       integer NOT NULL,
  currency         text NOT NULL,
  row_micros       bigint NOT NULL,
  approved_micros  bigint NOT NULL DEFAULT 0,
  approval_task_id text,
  asking           boolean NOT NULL DEFAULT false,
  stop             jsonb,
  created_at       timestamptz(3) NOT NULL,
  ended_at         timestamptz(3)
) WITH (fillfactor = 50);
CREATE INDEX batches_tenant_id_id_idx ON batches (tenant_id, id);
CREATE INDEX batches_tenant_id_ended_at_idx ON batches (tenant_id, ended_at);
CREATE INDEX batches_project_id_id_idx ON batches (project_id, id);

CREATE TABLE batch_rows (
  batch_id uuid NOT NULL,
  index    integer NOT NULL,
  task_id  uuid,
  input    text,
  error    jsonb,
  PRIMARY KEY (batch_id, index)
);
ALTER TABLE batch_rows ALTER input SET STATISTICS 0;

-- Gives rows their tasks, in the commit that makes those tasks, so that no crash or second worker hires a row twice.
-- It refuses a row that is taken, and any row of a batch that has stopped or waits for approval.
CREATE FUNCTION take_batch_rows(wanted jsonb) RETURNS void LANGUAGE plpgsql AS $$
DECLARE
  batch record;
  took  bigint;
BEGIN
  FOR batch IN
    SELECT batch_id, count(*) AS count, min(id_of('task', task_id)) FILTER (WHERE asks) AS asker,
      array_agg(index) AS indexes, array_agg(task_id) AS task_ids
    FROM jsonb_to_recordset(wanted) AS wish(batch_id uuid, index integer, task_id uuid, asks boolean) GROUP BY 1 ORDER BY 1
  LOOP
    took := 0;
    UPDATE batches SET taken = taken + batch.count, asking = batch.asker IS NOT NULL, approval_task_id = coalesce(batch.asker, approval_task_id)
    WHERE id = id_of('bat', batch.batch_id) COLLATE "C" AND stop IS NULL AND NOT asking;
    IF FOUND THEN
      UPDATE batch_rows SET task_id = batch.task_ids[array_position(batch.indexes, index)]
      WHERE batch_id = batch.batch_id AND index = ANY (batch.indexes) AND task_id IS NULL AND error IS NULL;
      GET DIAGNOSTICS took = ROW_COUNT;
    END IF;
    IF took < batch.count THEN
      PERFORM refuse(jsonb_build_object('reason', 'key_taken', 'key', id_of('bat', batch.batch_id)));
    END IF;
  END LOOP;
END $$;
