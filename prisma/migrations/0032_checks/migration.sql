-- `tasks/machine/state.ts` says what these hold. A task without a check leaves them null.
ALTER TABLE tasks ADD check_terms text, ADD check_state jsonb, ADD judging text;
ALTER TABLE tasks ALTER check_terms SET STATISTICS 0, ALTER check_state SET STATISTICS 0;
CALL define_update_tasks();

-- The checks of tasks, for the audit. A task's `budget_micros` is what its agent may cost, and `aside_micros` the rest.
CREATE VIEW task_checks AS
SELECT id_of('task', id) COLLATE "C" AS task_id, id AS task_uuid, status::text AS task_status,
  settlement_status::text AS settlement_status, completed_at, settled_at, currency, amount_micros, dispute,
  output_sha256 IS NOT NULL AS has_shown_output, check_state ->> 'status' AS status,
  (check_state ->> 'concealed')::boolean AS concealed, (check_state ->> 'aside_micros')::bigint AS aside_micros,
  (check_state ->> 'reserved_micros')::bigint AS reserved_micros,
  ARRAY(SELECT jsonb_array_elements_text(check_state -> 'counter_keys')) AS counter_keys,
  (SELECT coalesce(sum(amount_micros), 0) FROM tasks judge WHERE parent_task_id = t.id AND judging IS NOT NULL) AS judges_micros
FROM tasks t WHERE check_state IS NOT NULL;

ALTER TABLE agent_versions ADD guarantee jsonb;

ALTER TABLE agent_standings ADD checked_tasks integer NOT NULL DEFAULT 0, ADD check_voices integer NOT NULL DEFAULT 0,
  ADD pass_shares double precision NOT NULL DEFAULT 0;

CREATE TABLE check_tallies (
  agent_id  text COLLATE "C" NOT NULL,
  tenant_id text COLLATE "C" NOT NULL,
  passed    integer NOT NULL,
  failed    integer NOT NULL,
  PRIMARY KEY (agent_id, tenant_id)
);
