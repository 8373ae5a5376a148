CREATE TABLE projects (
  id                   text COLLATE "C" PRIMARY KEY,
  tenant_id            text COLLATE "C" NOT NULL,
  name                 text NOT NULL,
  currency             text NOT NULL,
  budget_micros        bigint NOT NULL,
  approve_above_micros bigint,
  deadline             timestamptz(3),
  accepting_until      timestamptz(3),
  created_at           timestamptz(3) NOT NULL,
  closed_at            timestamptz(3)
);
CREATE INDEX projects_tenant_id_id_idx ON projects (tenant_id, id);

ALTER TABLE api_keys ADD approve_above_micros bigint, ADD project_id text COLLATE "C", ADD maker_key_id text COLLATE "C";
CREATE INDEX api_keys_project_id_idx ON api_keys (project_id);
CREATE INDEX api_keys_maker_key_id_idx ON api_keys (maker_key_id);

ALTER TABLE tasks ADD project_id uuid, ADD batch_id uuid, ADD batch_row integer, ADD approval jsonb;
CREATE INDEX tasks_project_idx ON tasks (project_id, status, settlement_status, id) WHERE project_id IS NOT NULL;
CREATE INDEX tasks_batch_idx ON tasks (batch_id, status, settlement_status, id) WHERE batch_id IS NOT NULL;
CALL define_update_tasks();

-- Refuses a commit that adds a task to a closed project, or leaves a project over its budget. A process may have decided
-- on an old copy of the project. Whoever changes the project waits for this lock, and then sees what the commit added.
CREATE FUNCTION require_project_room(uses jsonb) RETURNS void LANGUAGE plpgsql SET plan_cache_mode = force_generic_plan AS $$
DECLARE
  project record;
BEGIN
  FOR project IN
    SELECT found.*, adds_task FROM (
      SELECT id, bool_or(adds_task) AS adds_task FROM jsonb_to_recordset(uses) AS use(id text, adds_task boolean) GROUP BY id) AS used,
      LATERAL (SELECT id, budget_micros, closed_at FROM projects WHERE id = used.id FOR SHARE) AS found
  LOOP
    IF project.adds_task AND project.closed_at IS NOT NULL THEN
      PERFORM refuse(jsonb_build_object('reason', 'project_closed', 'key', 'project:' || project.id));
    ELSIF (SELECT value FROM counters WHERE key = 'project:' || project.id) > project.budget_micros THEN
      PERFORM refuse(jsonb_build_object('reason', 'cap_reached', 'key', 'project:' || project.id, 'used', project.budget_micros::text));
    END IF;
  END LOOP;
END $$;
