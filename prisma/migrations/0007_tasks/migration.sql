CREATE TABLE tasks (
  id                 text COLLATE "C" PRIMARY KEY,
  version            integer NOT NULL,
  requester_id       text COLLATE "C" NOT NULL,
  key_id             text,
  actor              text NOT NULL,
  executor_id        text COLLATE "C" NOT NULL,
  executor_tenant_id text COLLATE "C" NOT NULL,
  type               text NOT NULL,
  context_id         text COLLATE "C" NOT NULL,
  status             text NOT NULL,
  status_at          timestamptz(3) NOT NULL,
  status_message_seq integer,
  budget_micros      bigint NOT NULL,
  currency           text NOT NULL,
  acceptance         text NOT NULL,
  matching           jsonb,
  parent_task_id     text COLLATE "C",
  parent_assignment  integer,
  deadline           timestamptz(3) NOT NULL,
  callback_url       text,
  metadata           jsonb,
  extensions         text[],
  last_attempt       integer NOT NULL,
  last_seq           integer NOT NULL,
  input_bytes        integer NOT NULL,
  content_bytes      integer NOT NULL,
  heard              boolean NOT NULL,
  lone_message       boolean NOT NULL,
  acceptance_note    text,
  error              jsonb,
  created_at         timestamptz(3) NOT NULL,
  completed_at       timestamptz(3),
  erased_at          timestamptz(3),
  traceparent        text
);
CREATE INDEX tasks_requester_id_id_idx ON tasks (requester_id, id);
CREATE INDEX tasks_executor_tenant_id_id_idx ON tasks (executor_tenant_id, id);
CREATE INDEX tasks_requester_id_status_at_idx ON tasks (requester_id, status_at);
CREATE INDEX tasks_context_id_id_idx ON tasks (context_id, id);
CREATE INDEX tasks_children_idx ON tasks (parent_task_id, id) WHERE parent_task_id IS NOT NULL;
CREATE INDEX tasks_open_idx ON tasks (executor_id) WHERE completed_at IS NULL;

CREATE TABLE attempts (
  task_id             text COLLATE "C" NOT NULL,
  number              integer NOT NULL,
  assignment          integer NOT NULL,
  requester_id        text COLLATE "C" NOT NULL,
  agent_id            text COLLATE "C" NOT NULL,
  agent_tenant_id     text COLLATE "C" NOT NULL,
  agent_version_id    text NOT NULL,
  price_model         text NOT NULL,
  rate                numeric(22, 12) NOT NULL,
  currency            text NOT NULL,
  fee_bps             integer NOT NULL,
  max_concurrency     integer,
  pull                boolean NOT NULL,
  status              text NOT NULL,
  message_id          text NOT NULL,
  upstream_task_id    text,
  upstream_context_id text,
  answer_seq          integer,
  due_at              timestamptz(3),
  retries             integer NOT NULL,
  lease_id            text,
  lease_until         timestamptz(3),
  has_output          boolean NOT NULL,
  error               jsonb,
  created_at          timestamptz(3) NOT NULL,
  started_at          timestamptz(3),
  ended_at            timestamptz(3),
  PRIMARY KEY (task_id, number)
) WITH (fillfactor = 85);
CREATE INDEX attempts_queued_idx ON attempts (agent_id, requester_id, task_id) WHERE started_at IS NULL AND ended_at IS NULL;

CREATE TABLE messages (
  task_id text COLLATE "C" NOT NULL,
  seq     integer NOT NULL,
  attempt integer NOT NULL,
  role    text NOT NULL,
  content text NOT NULL,
  PRIMARY KEY (task_id, seq)
);

CREATE TABLE artifact_chunks (
  task_id text COLLATE "C" NOT NULL,
  seq     integer NOT NULL,
  attempt integer NOT NULL,
  content text NOT NULL,
  PRIMARY KEY (task_id, seq)
);

-- No query filters on content, so ANALYZE need not sort it.
ALTER TABLE messages ALTER content SET STATISTICS 0;
ALTER TABLE artifact_chunks ALTER content SET STATISTICS 0;

CREATE TABLE settlements (
  id              text COLLATE "C" PRIMARY KEY,
  task_id         text COLLATE "C",
  subscription_id text COLLATE "C",
  payer_id        text COLLATE "C" NOT NULL,
  payee_id        text COLLATE "C" NOT NULL,
  key_id          text,
  agent_id        text COLLATE "C" NOT NULL,
  status          text NOT NULL,
  currency        text NOT NULL,
  amount_micros   bigint NOT NULL,
  fee_micros      bigint NOT NULL,
  fee_bps         integer NOT NULL,
  hold_id         text COLLATE "C",
  counter_keys    text[],
  usage           jsonb,
  dispute         jsonb,
  mandate         jsonb,
  input_sha256    text,
  output_sha256   text,
  accept_by       timestamptz(3),
  created_at      timestamptz(3) NOT NULL,
  settled_at      timestamptz(3),
  CONSTRAINT settlements_fee_within_amount CHECK (fee_micros BETWEEN 0 AND amount_micros)
);
CREATE UNIQUE INDEX settlements_task_id_key ON settlements (task_id);
CREATE INDEX settlements_payer_id_id_idx ON settlements (payer_id, id);
CREATE INDEX settlements_payee_id_id_idx ON settlements (payee_id, id);
CREATE INDEX settlements_open_idx ON settlements (status, id) WHERE settled_at IS NULL;

-- Writes the rows of tasks, their attempts and their settlements, under the guard of each task's version.
CREATE FUNCTION write_tasks(changes jsonb) RETURNS void LANGUAGE plpgsql AS $$
DECLARE
  written bigint;
  wrong   text;
BEGIN
  IF changes ? 'changed_tasks' THEN
    UPDATE tasks SET
      version = task.version, executor_id = task.executor_id, executor_tenant_id = task.executor_tenant_id,
      status = task.status, status_at = task.status_at, status_message_seq = task.status_message_seq,
      matching = task.matching, last_attempt = task.last_attempt, last_seq = task.last_seq,
      input_bytes = task.input_bytes, content_bytes = task.content_bytes, heard = task.heard,
      lone_message = task.lone_message, acceptance_note = task.acceptance_note, error = task.error,
      completed_at = task.completed_at
    FROM jsonb_populate_recordset(NULL::tasks, changes -> 'changed_tasks') AS task
    WHERE tasks.id = task.id AND tasks.version = task.version - 1;
    GET DIAGNOSTICS written = ROW_COUNT;
    IF written < jsonb_array_length(changes -> 'changed_tasks') THEN
      PERFORM refuse('{"reason": "stale"}');
    END IF;
  END IF;

  IF changes ? 'attempts' THEN
    INSERT INTO attempts SELECT * FROM jsonb_populate_recordset(NULL::attempts, changes -> 'attempts')
    ON CONFLICT (task_id, number) DO UPDATE SET
      status = excluded.status, upstream_task_id = excluded.upstream_task_id,
      upstream_context_id = excluded.upstream_context_id, answer_seq = excluded.answer_seq, due_at = excluded.due_at,
      retries = excluded.retries, has_output = excluded.has_output, error = excluded.error,
      started_at = excluded.started_at, ended_at = excluded.ended_at, lease_id = excluded.lease_id,
      -- A lease is renewed without a new version, so the change may carry an older end than the row.
      lease_until = CASE WHEN attempts.lease_id = excluded.lease_id
        THEN greatest(attempts.lease_until, excluded.lease_until) ELSE excluded.lease_until END;
  END IF;

  IF changes ? 'new_tasks' THEN
    WITH task AS (
      INSERT INTO tasks SELECT * FROM jsonb_populate_recordset(NULL::tasks, changes -> 'new_tasks')
      RETURNING id, parent_task_id, parent_assignment)
    SELECT id INTO wrong FROM task WHERE parent_task_id IS NOT NULL AND parent_assignment IS DISTINCT FROM (
      SELECT assignment FROM tasks parent JOIN attempts ON (task_id, number) = (parent.id, parent.last_attempt)
      WHERE parent.id = task.parent_task_id AND parent.completed_at IS NULL);
    IF FOUND THEN
      PERFORM refuse('{"reason": "parent_ended"}');
    END IF;
  END IF;

  IF changes ? 'settlements' THEN
    WITH settlement AS (
      INSERT INTO settlements SELECT * FROM jsonb_populate_recordset(NULL::settlements, changes -> 'settlements')
      ON CONFLICT (id) DO UPDATE SET
        subscription_id = excluded.subscription_id, payee_id = excluded.payee_id, agent_id = excluded.agent_id,
        status = excluded.status, currency = excluded.currency, amount_micros = excluded.amount_micros,
        fee_micros = excluded.fee_micros, fee_bps = excluded.fee_bps, hold_id = excluded.hold_id,
        counter_keys = excluded.counter_keys, usage = excluded.usage, dispute = excluded.dispute,
        output_sha256 = excluded.output_sha256, accept_by = excluded.accept_by, settled_at = excluded.settled_at
      RETURNING id, task_id, amount_micros)
    SELECT id INTO wrong FROM settlement WHERE amount_micros > (SELECT budget_micros FROM tasks WHERE id = task_id);
    IF FOUND THEN
      RAISE EXCEPTION 'settlement % is above its budget', wrong;
    END IF;
  END IF;
END $$;

-- Commits changes to many tasks, with one statement for each table: all of them, or none and the reason why.
-- Like every writer, it locks tasks, then wallets, then counters. Wallets are the busiest, so they come late.
-- Its plans go by key from the start, since one that was made for a small table would be kept as the table grows.
CREATE FUNCTION commit_changes(changes jsonb, task_ids text[], at timestamptz) RETURNS jsonb LANGUAGE plpgsql
SET plan_cache_mode = force_generic_plan SET enable_seqscan = off SET enable_hashjoin = off SET enable_mergejoin = off AS $$
BEGIN
  PERFORM FROM tasks WHERE id = ANY (task_ids) ORDER BY id FOR NO KEY UPDATE;
  IF changes ? 'claims' THEN
    PERFORM take_claims(changes -> 'claims', at);
  END IF;
  PERFORM write_tasks(changes);
  IF changes ? 'messages' THEN
    INSERT INTO messages SELECT * FROM jsonb_populate_recordset(NULL::messages, changes -> 'messages');
  END IF;
  IF changes ? 'chunks' THEN
    INSERT INTO artifact_chunks SELECT * FROM jsonb_populate_recordset(NULL::artifact_chunks, changes -> 'chunks');
  END IF;
  IF changes ? 'audit' THEN
    INSERT INTO audit_records SELECT * FROM jsonb_populate_recordset(NULL::audit_records, changes -> 'audit');
  END IF;
  IF changes ? 'events' THEN
    PERFORM log_events(changes -> 'events');
  END IF;
  IF changes ? 'jobs' THEN
    PERFORM schedule_jobs(changes -> 'jobs');
  END IF;
  IF changes ? 'holds' THEN
    PERFORM move_holds(changes -> 'holds');
  END IF;
  IF changes ? 'counters' THEN
    PERFORM move_counters(changes -> 'counters');
  END IF;
  RETURN NULL;
EXCEPTION
  WHEN SQLSTATE 'HB001' THEN RETURN SQLERRM::jsonb;
  WHEN deadlock_detected THEN RETURN '{"reason": "deadlock"}';
  WHEN OTHERS THEN RETURN jsonb_build_object('reason', 'error', 'message', SQLERRM);
END $$;
