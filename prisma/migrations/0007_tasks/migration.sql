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

-- Writes one change to one task, as `tasks/draft.ts` builds it. A refusal raises, so that nothing of it stays.
CREATE FUNCTION commit_change(change jsonb) RETURNS void LANGUAGE plpgsql AS $$
DECLARE
  task       tasks := jsonb_populate_record(NULL::tasks, change -> 'task');
  attempt    attempts;
  settlement settlements;
BEGIN
  IF change ? 'claims' THEN
    PERFORM take_claims(change -> 'claims', (change ->> 'at')::timestamptz);
  END IF;

  IF task.version = 1 THEN
    IF task.parent_task_id IS NOT NULL THEN
      PERFORM FROM tasks parent JOIN attempts ON attempts.task_id = parent.id AND attempts.number = parent.last_attempt
      WHERE parent.id = task.parent_task_id AND parent.completed_at IS NULL AND attempts.assignment = task.parent_assignment;
      IF NOT FOUND THEN
        PERFORM refuse('{"reason": "parent_ended"}');
      END IF;
    END IF;
    INSERT INTO tasks VALUES (task.*);
  ELSE
    UPDATE tasks SET
      version = task.version, executor_id = task.executor_id, executor_tenant_id = task.executor_tenant_id,
      status = task.status, status_at = task.status_at, status_message_seq = task.status_message_seq,
      matching = task.matching, last_attempt = task.last_attempt, last_seq = task.last_seq,
      input_bytes = task.input_bytes, content_bytes = task.content_bytes, heard = task.heard,
      lone_message = task.lone_message, acceptance_note = task.acceptance_note, error = task.error,
      completed_at = task.completed_at
    WHERE id = task.id AND version = task.version - 1;
    IF NOT FOUND THEN
      PERFORM refuse('{"reason": "stale"}');
    END IF;
  END IF;

  IF change ? 'holds' THEN
    PERFORM move_holds(change -> 'holds');
  END IF;
  IF change ? 'counters' THEN
    PERFORM move_counters(change -> 'counters');
  END IF;

  FOR i IN 0 .. coalesce(jsonb_array_length(change -> 'attempts'), 0) - 1 LOOP
    attempt := jsonb_populate_record(NULL::attempts, change -> 'attempts' -> i);
    INSERT INTO attempts VALUES (attempt.*)
    ON CONFLICT (task_id, number) DO UPDATE SET
      status = excluded.status, upstream_task_id = excluded.upstream_task_id,
      upstream_context_id = excluded.upstream_context_id, answer_seq = excluded.answer_seq, due_at = excluded.due_at,
      retries = excluded.retries, has_output = excluded.has_output, error = excluded.error,
      started_at = excluded.started_at, ended_at = excluded.ended_at, lease_id = excluded.lease_id,
      -- A lease is renewed without a new version, so the change may carry an older end than the row.
      lease_until = CASE WHEN attempts.lease_id = excluded.lease_id
        THEN greatest(attempts.lease_until, excluded.lease_until) ELSE excluded.lease_until END;
  END LOOP;

  IF change ? 'settlement' THEN
    settlement := jsonb_populate_record(NULL::settlements, change -> 'settlement');
    IF settlement.amount_micros > task.budget_micros THEN
      RAISE EXCEPTION 'settlement % is above its budget', settlement.id;
    END IF;
    IF task.version = 1 THEN
      INSERT INTO settlements VALUES (settlement.*);
    ELSE
      UPDATE settlements SET
        subscription_id = settlement.subscription_id, payee_id = settlement.payee_id, agent_id = settlement.agent_id,
        status = settlement.status, currency = settlement.currency, amount_micros = settlement.amount_micros,
        fee_micros = settlement.fee_micros, fee_bps = settlement.fee_bps, hold_id = settlement.hold_id,
        counter_keys = settlement.counter_keys, usage = settlement.usage, dispute = settlement.dispute,
        output_sha256 = settlement.output_sha256, accept_by = settlement.accept_by, settled_at = settlement.settled_at
      WHERE id = settlement.id;
    END IF;
  END IF;

  IF change ? 'messages' THEN
    INSERT INTO messages SELECT * FROM jsonb_populate_recordset(NULL::messages, change -> 'messages');
  END IF;
  IF change ? 'chunks' THEN
    INSERT INTO artifact_chunks SELECT * FROM jsonb_populate_recordset(NULL::artifact_chunks, change -> 'chunks');
  END IF;
  IF change ? 'events' THEN
    PERFORM log_events(change -> 'events');
  END IF;
  IF change ? 'jobs' THEN
    PERFORM schedule_jobs(change -> 'jobs');
  END IF;
  IF change ? 'audit' THEN
    INSERT INTO audit_records SELECT * FROM jsonb_populate_recordset(NULL::audit_records, change -> 'audit');
  END IF;
END $$;

-- Commits many changes at once, and answers for each with null, or with why it wrote nothing. It first locks every
-- task, wallet and counter that they name, in that order and by id, as every other writer does.
CREATE FUNCTION commit_changes(changes jsonb, task_ids text[], wallet_ids text[], counter_keys text[])
RETURNS jsonb LANGUAGE plpgsql AS $$
DECLARE
  results jsonb := '[]';
BEGIN
  PERFORM FROM tasks WHERE id = ANY (task_ids) ORDER BY id FOR NO KEY UPDATE;
  PERFORM lock_wallets(wallet_ids);
  PERFORM FROM counters WHERE key = ANY (counter_keys) ORDER BY key FOR NO KEY UPDATE;
  FOR i IN 0 .. jsonb_array_length(changes) - 1 LOOP
    BEGIN
      PERFORM commit_change(changes -> i);
      results := results || '[null]';
    EXCEPTION
      WHEN SQLSTATE 'HB001' THEN results := results || jsonb_build_array(SQLERRM::jsonb);
      WHEN transaction_rollback THEN RAISE;
      WHEN OTHERS THEN results := results || jsonb_build_array(jsonb_build_object('reason', 'error', 'message', SQLERRM));
    END;
  END LOOP;
  RETURN results;
END $$;
