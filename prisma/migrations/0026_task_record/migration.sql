-- Rewrites every task as one row, with a row in its log for each commit. It is one transaction, so it is done whole or not at all.
LOCK tasks, attempts, settlements, messages, artifact_chunks, events, event_outbox, claims;
SET LOCAL work_mem = '64MB';
SET LOCAL maintenance_work_mem = '256MB';
SET LOCAL statement_timeout = 0;

CREATE TYPE task_status AS ENUM (
  'submitted', 'working', 'input_required', 'auth_required', 'completed', 'failed', 'canceled', 'rejected');
CREATE TYPE attempt_status AS ENUM ('queued', 'running', 'completed', 'failed', 'rejected', 'canceled');
CREATE TYPE settlement_status AS ENUM ('held', 'awaiting_acceptance', 'disputed', 'settled', 'refunded');

ALTER TABLE tasks RENAME TO old_tasks;
ALTER INDEX tasks_pkey RENAME TO old_tasks_pkey;
ALTER TABLE settlements RENAME TO old_settlements;

-- A task with its latest attempt and its settlement. `tasks/store/fields.ts` says what each column holds.
-- The widest types come first, so that none needs padding.
CREATE TABLE tasks (
  created_at          timestamptz(3) NOT NULL,
  deadline            timestamptz(3) NOT NULL,
  status_at           timestamptz(3) NOT NULL,
  attempt_created_at  timestamptz(3) NOT NULL,
  budget_micros       bigint NOT NULL,
  amount_micros       bigint NOT NULL,
  fee_micros          bigint NOT NULL,
  id                  uuid NOT NULL,
  requester_id        uuid NOT NULL,
  executor_id         uuid NOT NULL,
  executor_tenant_id  uuid NOT NULL,
  agent_version_id    uuid NOT NULL,
  due_at              timestamptz(3),
  started_at          timestamptz(3),
  lease_until         timestamptz(3),
  ended_at            timestamptz(3),
  completed_at        timestamptz(3),
  accept_by           timestamptz(3),
  settled_at          timestamptz(3),
  erased_at           timestamptz(3),
  ending_until        timestamptz(3),
  key_id              uuid,
  parent_task_id      uuid,
  settlement_id       uuid,
  subscription_id     uuid,
  hold_id             uuid,
  status              task_status NOT NULL,
  attempt_status      attempt_status NOT NULL,
  settlement_status   settlement_status NOT NULL,
  version             integer NOT NULL,
  attempt             integer NOT NULL,
  assignment          integer NOT NULL,
  retries             integer NOT NULL,
  fee_bps             integer NOT NULL,
  last_seq            integer NOT NULL,
  input_bytes         integer NOT NULL,
  content_bytes       integer NOT NULL,
  status_message_seq  integer,
  answer_seq          integer,
  parent_assignment   integer,
  max_concurrency     integer,
  ending_version      integer,
  heard               boolean NOT NULL,
  asked               boolean NOT NULL,
  lone_message        boolean NOT NULL,
  pull                boolean NOT NULL,
  has_output          boolean NOT NULL,
  withholds_output    boolean,
  type                text COLLATE "C" NOT NULL,
  currency            text NOT NULL,
  acceptance          text NOT NULL,
  price_model         text NOT NULL,
  rate                text NOT NULL,
  price_currency      text COLLATE "C" NOT NULL,
  actor               text NOT NULL,
  message_id          text NOT NULL,
  counter_keys        text NOT NULL,
  input_sha256        bytea,
  output_sha256       bytea,
  context_id          text COLLATE "C",
  lease_id            text,
  upstream_task_id    text,
  upstream_context_id text,
  callback_url        text,
  acceptance_note     text,
  traceparent         text,
  locked_out          text,
  extensions          text[],
  output_modes        jsonb,
  matching            jsonb,
  metadata            jsonb,
  error               jsonb,
  attempt_error       jsonb,
  usage               jsonb,
  dispute             jsonb,
  mandate             jsonb,
  unit_price          jsonb,
  agreed_micros       bigint,
  refunded_micros     bigint CONSTRAINT tasks_refund_within_charge CHECK (refunded_micros BETWEEN 1 AND amount_micros),
  trial               text,
  CONSTRAINT tasks_charge_within_budget CHECK (0 <= fee_micros AND fee_micros <= amount_micros AND amount_micros <= budget_micros),
  CONSTRAINT tasks_hold_while_open CHECK ((status < 'completed') = (settlement_status = 'held'))
) PARTITION BY RANGE (id);

-- An attempt that another followed, in the same columns. `passed_on` says that the next went to another agent.
CREATE TABLE past_attempts (
  attempt_created_at  timestamptz(3) NOT NULL,
  due_at              timestamptz(3),
  started_at          timestamptz(3),
  lease_until         timestamptz(3),
  ended_at            timestamptz(3),
  id                  uuid NOT NULL,
  requester_id        uuid NOT NULL,
  executor_id         uuid NOT NULL,
  executor_tenant_id  uuid NOT NULL,
  agent_version_id    uuid NOT NULL,
  attempt_status      attempt_status NOT NULL,
  attempt             integer NOT NULL,
  assignment          integer NOT NULL,
  retries             integer NOT NULL,
  fee_bps             integer NOT NULL,
  answer_seq          integer,
  max_concurrency     integer,
  passed_on           boolean NOT NULL,
  pull                boolean NOT NULL,
  has_output          boolean NOT NULL,
  withholds_output    boolean,
  price_model         text NOT NULL,
  rate                text NOT NULL,
  price_currency      text NOT NULL,
  message_id          text NOT NULL,
  lease_id            text,
  upstream_task_id    text,
  upstream_context_id text,
  attempt_error       jsonb
) PARTITION BY RANGE (id);

-- Consecutive events of one commit, with their content. `tasks/store/log-rows.ts` has the format.
CREATE TABLE task_log (
  created_at      timestamptz(3) NOT NULL,
  task_id         uuid NOT NULL,
  first_seq       integer NOT NULL,
  last_seq        integer NOT NULL,
  attempt         integer NOT NULL,
  requester_id    uuid NOT NULL,
  agent_id        uuid NOT NULL,
  agent_tenant_id uuid NOT NULL,
  settlement_id   uuid,
  answers         boolean NOT NULL,
  ends            boolean NOT NULL,
  actor           text NOT NULL,
  events          text NOT NULL,
  messages        text,
  chunks          text
) PARTITION BY RANGE (task_id);

-- No query filters on these, and sorting their samples would be most of the cost of ANALYZE.
ALTER TABLE task_log ALTER actor SET STATISTICS 0, ALTER events SET STATISTICS 0, ALTER messages SET STATISTICS 0,
  ALTER chunks SET STATISTICS 0;
ALTER TABLE tasks ALTER message_id SET STATISTICS 0, ALTER counter_keys SET STATISTICS 0, ALTER input_sha256 SET STATISTICS 0,
  ALTER output_sha256 SET STATISTICS 0, ALTER upstream_task_id SET STATISTICS 0, ALTER upstream_context_id SET STATISTICS 0,
  ALTER matching SET STATISTICS 0, ALTER metadata SET STATISTICS 0, ALTER mandate SET STATISTICS 0;

SELECT add_partition(parent, month)
FROM (SELECT DISTINCT date_trunc('month', id_time(uuid_of(id)), 'UTC') AS month FROM old_tasks ORDER BY 1) AS months,
  unnest('{tasks,past_attempts,task_log}'::regclass[]) AS parent
ORDER BY month;

INSERT INTO tasks
SELECT t.created_at, t.deadline, t.status_at, a.created_at, t.budget_micros, s.amount_micros, s.fee_micros,
  uuid_of(t.id), uuid_of(t.requester_id), uuid_of(t.executor_id), uuid_of(t.executor_tenant_id), uuid_of(a.agent_version_id),
  a.due_at, a.started_at, a.lease_until, a.ended_at, t.completed_at, s.accept_by, s.settled_at, t.erased_at, t.ending_until,
  uuid_of(t.key_id), uuid_of(t.parent_task_id), uuid_of(s.id), uuid_of(s.subscription_id), uuid_of(s.hold_id),
  t.status::task_status, a.status::attempt_status, s.status::settlement_status,
  t.version, a.number, a.assignment, a.retries, a.fee_bps, t.last_seq, t.input_bytes, t.content_bytes,
  t.status_message_seq, a.answer_seq, t.parent_assignment, a.max_concurrency, t.ending_version,
  t.heard, asking.subject_id IS NOT NULL, t.lone_message, a.pull, a.has_output, a.withholds_output,
  t.type, t.currency, t.acceptance, a.price_model, trim_scale(a.rate)::text, a.currency,
  replace(t.actor, coalesce(t.key_id, ''), '@'), left(a.message_id, -length('-' || t.id)),
  replace(coalesce(array_to_string(s.counter_keys, ' '), ''), coalesce(t.key_id, ''), '@'),
  decode(s.input_sha256, 'hex'), decode(s.output_sha256, 'hex'),
  t.context_id, a.lease_id, a.upstream_task_id, a.upstream_context_id, t.callback_url, t.acceptance_note, t.traceparent, s.locked_out,
  nullif(t.extensions, '{}'), t.output_modes, t.matching, t.metadata, t.error, a.error, s.usage, s.dispute, s.mandate
FROM old_tasks t
JOIN attempts a ON a.task_id = t.id AND a.number = t.last_attempt
JOIN old_settlements s ON s.task_id = t.id
LEFT JOIN (SELECT DISTINCT subject_id FROM events WHERE type IN ('task.input_required', 'task.auth_required')) AS asking
  ON asking.subject_id = t.id
-- What three rows held is now held once, so they must agree. A task that is left out fails the count below.
WHERE (a.requester_id, a.agent_id, a.agent_tenant_id, s.payer_id, s.agent_id, s.payee_id, s.key_id, s.currency, s.fee_bps, s.created_at)
    IS NOT DISTINCT FROM (t.requester_id, t.executor_id, t.executor_tenant_id, t.requester_id, t.executor_id,
      t.executor_tenant_id, t.key_id, a.currency, a.fee_bps, t.created_at)
ORDER BY t.id;

INSERT INTO past_attempts
SELECT a.created_at, a.due_at, a.started_at, a.lease_until, a.ended_at,
  uuid_of(a.task_id), uuid_of(a.requester_id), uuid_of(a.agent_id), uuid_of(a.agent_tenant_id), uuid_of(a.agent_version_id),
  a.status::attempt_status, a.number, a.assignment, a.retries, a.fee_bps, a.answer_seq, a.max_concurrency,
  next.agent_id <> a.agent_id, a.pull, a.has_output, a.withholds_output, a.price_model, trim_scale(a.rate)::text, a.currency,
  left(a.message_id, -length('-' || a.task_id)), a.lease_id, a.upstream_task_id, a.upstream_context_id, a.error
FROM attempts a JOIN attempts next ON next.task_id = a.task_id AND next.number = a.number + 1 AND next.number > 1;

-- A row takes up to four events of one commit. An answer begins a row, and an event with large content has one to itself.
INSERT INTO task_log
WITH event AS (
  SELECT e.subject_id, e.seq, e.type, e.data, e.actor, e.audience, e.created_at, (e.data -> 'attempt')::integer AS attempt,
    m.role, m.content AS message, c.content AS chunk, coalesce(octet_length(m.content), octet_length(c.content), 0) > 400 AS is_large
  FROM events e
  LEFT JOIN messages m ON m.task_id = e.subject_id AND m.seq = e.seq
  LEFT JOIN artifact_chunks c ON c.task_id = e.subject_id AND c.seq = e.seq
  WHERE e.subject_id > 'task_' AND e.subject_id < 'task_g'),
marked AS (
  SELECT *, lag(data ->> 'status') OVER by_seq AS status_before,
    (is_large OR type = 'task.input_received' OR lag(is_large) OVER by_seq OR seq % 4 = 0
      OR (created_at, actor, attempt) <> (lag(created_at) OVER by_seq, lag(actor) OVER by_seq, lag(attempt) OVER by_seq)) IS NOT FALSE AS begins
  FROM event WINDOW by_seq AS (PARTITION BY subject_id ORDER BY seq)),
placed AS (
  SELECT subject_id, seq, type, actor, created_at, attempt, message, chunk, audience[1] AS requester_id,
    coalesce(audience[2], audience[1]) AS agent_tenant_id, data ->> 'agent_id' AS agent_id,
    data #>> '{settlement,settlement_id}' AS settlement_id,
    max(seq) FILTER (WHERE begins) OVER (PARTITION BY subject_id ORDER BY seq) AS first_seq,
    concat('[', array_position(ARRAY['task.submitted', 'task.working', 'task.progress', 'task.artifact', 'task.input_required',
        'task.auth_required', 'task.input_received', 'task.attempt_failed', 'task.reassigned', 'task.completed', 'task.failed',
        'task.canceled', 'task.rejected', 'settlement.held', 'settlement.awaiting_acceptance', 'settlement.disputed',
        'settlement.statement_added', 'settlement.settled', 'settlement.refunded'], type),
      ',', array_position(ARRAY['submitted', 'working', 'input_required', 'auth_required', 'completed', 'failed', 'canceled',
        'rejected'], data ->> 'status'),
      ',', CASE WHEN role = 'user' THEN 1 WHEN role = 'agent' THEN 2 WHEN chunk IS NOT NULL THEN 3 ELSE 0 END,
      ',', CASE WHEN data ? 'settlement' THEN concat('[',
        array_position(ARRAY['held', 'awaiting_acceptance', 'disputed', 'settled', 'refunded'], data #>> '{settlement,status}'),
        ',', data #> '{settlement,amount}', ',', data #> '{settlement,fee}', ',', data #> '{settlement,currency}', ']') ELSE '0' END,
      ',' || nullif(data - '{status,attempt,agent_id,settlement}'::text[] || CASE
        -- Only the feed reads an outcome, so only a task with events still to be fed is given them.
        WHEN type NOT IN ('task.completed', 'task.failed', 'task.attempt_failed') OR subject_id NOT IN (
          SELECT subject_id FROM event_outbox UNION SELECT subject_id FROM set_aside_events) THEN '{}'
        WHEN type = 'task.completed' THEN jsonb_build_object('outcome', CASE WHEN EXISTS (
          SELECT FROM events WHERE subject_id = marked.subject_id AND type IN ('task.input_required', 'task.auth_required') OFFSET 0)
          THEN 'delivered_after_asking' ELSE 'delivered' END)
        WHEN EXISTS (
          SELECT FROM attempts a WHERE task_id = subject_id AND number = attempt
            AND status = 'failed' AND error ->> 'code' <> 'interrupted'
            AND agent_id IS DISTINCT FROM (SELECT agent_id FROM attempts WHERE task_id = a.task_id AND number = a.number + 1)
            AND NOT (error ->> 'code' = 'deadline_exceeded' AND (ended_at - a.created_at < interval '1 minute' AND retries = 0
              OR status_before IN ('input_required', 'auth_required'))) OFFSET 0) THEN '{"outcome": "let_down"}'
        ELSE '{}' END, '{}')::text,
      ']') AS compact
  FROM marked)
SELECT min(created_at), uuid_of(subject_id), first_seq, max(seq), min(attempt), uuid_of(min(requester_id COLLATE "C")),
  uuid_of(min(agent_id COLLATE "C")), uuid_of(min(agent_tenant_id COLLATE "C")), uuid_of(min(settlement_id COLLATE "C")),
  bool_or(type = 'task.input_received'), bool_or(type IN ('task.completed', 'task.failed', 'task.canceled', 'task.rejected')),
  min(actor COLLATE "C"), '[' || string_agg(compact, ',' ORDER BY seq) || ']',
  string_agg(message, E'\n' ORDER BY seq), string_agg(chunk, E'\n' ORDER BY seq)
FROM placed GROUP BY subject_id, first_seq;

-- Output that its requester may not see yet has no event.
INSERT INTO task_log
SELECT a.created_at, uuid_of(c.task_id), c.seq, c.seq, c.attempt, uuid_of(a.requester_id), uuid_of(a.agent_id),
  uuid_of(a.agent_tenant_id), NULL, false, false, '', '[]', NULL, c.content
FROM artifact_chunks c JOIN attempts a ON a.task_id = c.task_id AND a.number = -c.attempt WHERE c.seq < 0;

DO $$
DECLARE
  lost text;
BEGIN
  IF (SELECT count(*) FROM tasks) <> (SELECT count(*) FROM old_tasks) THEN
    SELECT min(id) INTO lost FROM old_tasks WHERE NOT EXISTS (SELECT FROM tasks WHERE id = uuid_of(old_tasks.id));
    RAISE EXCEPTION 'task % disagrees with its attempt or its settlement, so the tasks were left as they were', lost;
  END IF;
  IF (SELECT coalesce(sum(last_seq - first_seq + 1), 0) FROM task_log WHERE last_seq > 0)
    <> (SELECT count(*) FROM events WHERE subject_id > 'task_' AND subject_id < 'task_g') THEN
    RAISE EXCEPTION 'the events of a task have a gap, so the tasks were left as they were';
  END IF;
END $$;

CREATE TABLE period_settlements (
  id              text COLLATE "C" PRIMARY KEY,
  subscription_id text COLLATE "C" NOT NULL,
  payer_id        text COLLATE "C" NOT NULL,
  payee_id        text COLLATE "C" NOT NULL,
  key_id          text,
  agent_id        text COLLATE "C" NOT NULL,
  status          text NOT NULL,
  currency        text NOT NULL,
  amount_micros   bigint NOT NULL,
  fee_micros      bigint NOT NULL,
  fee_bps         integer NOT NULL,
  hold_id         text COLLATE "C" NOT NULL,
  counter_keys    text[],
  created_at      timestamptz(3) NOT NULL,
  settled_at      timestamptz(3),
  refunded_days   integer,
  refunded_micros bigint CONSTRAINT period_settlements_refund_within_charge CHECK (refunded_micros BETWEEN 1 AND amount_micros),
  CONSTRAINT period_settlements_fee_within_amount CHECK (fee_micros BETWEEN 0 AND amount_micros)
);
INSERT INTO period_settlements
SELECT id, subscription_id, payer_id, payee_id, key_id, agent_id, status, currency, amount_micros, fee_micros, fee_bps, hold_id,
  counter_keys, created_at, settled_at, refunded_days
FROM old_settlements WHERE task_id IS NULL;
CREATE INDEX period_settlements_payer_id_id_idx ON period_settlements (payer_id, id);
CREATE INDEX period_settlements_payee_id_id_idx ON period_settlements (payee_id, id);
CREATE INDEX period_settlements_settled_at_idx ON period_settlements (settled_at);
CREATE INDEX period_settlements_cause_idx ON period_settlements (uuid_of(id));

-- The feed sizes its batches by the audience, and shows how old its oldest event is, without reading either log.
ALTER TABLE event_outbox ADD audience text[], ADD created_at timestamptz(3);
UPDATE event_outbox o SET (audience, created_at) = (
  SELECT coalesce(max(audience), '{}'), coalesce(max(created_at), now()) FROM events WHERE subject_id = o.subject_id AND seq = o.last_seq);
ALTER TABLE event_outbox ALTER created_at SET NOT NULL;

-- Copying the few events of other subjects frees the disk at once, which deleting those of tasks would not.
CREATE TEMPORARY TABLE other_events ON COMMIT DROP AS SELECT * FROM events WHERE subject_id < 'task_' OR subject_id > 'task_g';
TRUNCATE events;
INSERT INTO events TABLE other_events;

CREATE FUNCTION reservation_hash(key text) RETURNS bytea LANGUAGE sql STABLE PARALLEL SAFE
RETURN substr(sha256(convert_to(key, 'UTF8')), 1, 16);

CREATE TABLE reservations (
  expires_at  timestamptz(3),
  key_hash    bytea NOT NULL,
  fingerprint bytea,
  value       text
);
INSERT INTO reservations SELECT expires_at, reservation_hash(key), decode(fingerprint, 'hex'), value FROM claims;
ALTER TABLE reservations ADD PRIMARY KEY (key_hash);
CREATE INDEX reservations_expires_at_idx ON reservations (expires_at);

DROP FUNCTION commit_changes, write_tasks, take_claims;
DROP TABLE old_tasks, attempts, old_settlements, messages, artifact_chunks, claims;

ALTER TABLE tasks ADD PRIMARY KEY (id);
-- A list walks one range for each pair of statuses, so no filter on them reads a row that it does not return.
-- The predicates that are always true keep a cached plan for a lookup by id, made while a partition was empty, off these indexes.
CREATE INDEX tasks_requester_idx ON tasks (requester_id, status, settlement_status, id) WHERE requester_id IS NOT NULL;
CREATE INDEX tasks_executor_tenant_idx ON tasks (executor_tenant_id, status, settlement_status, id) WHERE executor_tenant_id IS NOT NULL;
CREATE INDEX tasks_executor_idx ON tasks (executor_id, status, settlement_status, id) WHERE executor_id IS NOT NULL;
CREATE INDEX tasks_unusual_idx ON tasks (status, settlement_status, id) WHERE status <> 'completed' OR settlement_status <> 'settled';
CREATE INDEX tasks_latest_idx ON tasks (requester_id, status_at);
CREATE INDEX tasks_type_idx ON tasks (type);
CREATE INDEX tasks_price_currency_idx ON tasks (price_currency);
CREATE INDEX tasks_completed_at_idx ON tasks (completed_at) WHERE completed_at IS NOT NULL;
-- It has the open ones too, which the audit reads.
CREATE INDEX tasks_settled_at_idx ON tasks (settled_at);
CREATE INDEX tasks_free_for_requester_idx ON tasks (requester_id, settled_at) WHERE amount_micros = 0 AND settled_at IS NOT NULL;
CREATE INDEX tasks_free_for_executor_idx ON tasks (executor_tenant_id, settled_at) WHERE amount_micros = 0 AND settled_at IS NOT NULL;
CREATE INDEX tasks_context_idx ON tasks (context_id, id) WHERE context_id IS NOT NULL;
CREATE INDEX tasks_children_idx ON tasks (parent_task_id, id) WHERE parent_task_id IS NOT NULL;
CREATE INDEX tasks_settlement_idx ON tasks (settlement_id) WHERE settlement_id IS NOT NULL;
CREATE INDEX tasks_subscription_idx ON tasks (subscription_id, id) WHERE subscription_id IS NOT NULL;
CREATE INDEX tasks_waiting_idx ON tasks (executor_id, requester_id, id) WHERE started_at IS NULL AND ended_at IS NULL;
-- The console shows the end of an id, and people search for that.
CREATE FUNCTION id_backwards(id uuid) RETURNS text LANGUAGE sql IMMUTABLE PARALLEL SAFE RETURN reverse(right(id::text, 7));
CREATE INDEX tasks_id_end_idx ON tasks ((id_backwards(id) COLLATE "C"));
CREATE INDEX tasks_settlement_end_idx ON tasks ((id_backwards(settlement_id) COLLATE "C")) WHERE settlement_id IS NOT NULL;
-- A search by time goes by ids, and finds here the few rows whose times are not near their id's, as after a clock was set.
CREATE INDEX tasks_off_clock_idx ON tasks (id)
  WHERE least(created_at, settled_at) - id_time(id) < interval '-5 seconds' OR created_at - id_time(id) > interval '5 seconds';

ALTER TABLE past_attempts ADD PRIMARY KEY (id, attempt);
CREATE INDEX past_attempts_passed_on_idx ON past_attempts (executor_tenant_id, id) WHERE passed_on;

ALTER TABLE task_log ADD PRIMARY KEY (task_id, last_seq);
-- An erased task has no request, so retention starts at the oldest task that still has content.
CREATE INDEX task_log_requests_idx ON task_log (task_id) WHERE first_seq = 1;
CREATE INDEX task_log_answers_idx ON task_log (task_id, last_seq) WHERE answers;

-- The partitions ahead come after this, since the planner would take one that was analysed while empty to stay so.
ANALYZE tasks, past_attempts, task_log, period_settlements, reservations, events;
SELECT add_partitions_ahead(now());

-- Every settlement, of a task or of a subscription's period, with its ids spelled out. The books read this and no table of tasks.
CREATE VIEW settlements AS
SELECT id_of('stl', coalesce(settlement_id, id)) COLLATE "C" AS id, id_of('task', id) COLLATE "C" AS task_id,
  id_of('sub', subscription_id) COLLATE "C" AS subscription_id, id_of('ten', requester_id) COLLATE "C" AS payer_id,
  id_of('ten', executor_tenant_id) COLLATE "C" AS payee_id, id_of('key', key_id) AS key_id,
  id_of('agt', executor_id) COLLATE "C" AS agent_id, settlement_status::text AS status, price_currency COLLATE "default" AS currency,
  amount_micros, fee_micros, fee_bps, id_of('trf', hold_id) COLLATE "C" AS hold_id,
  string_to_array(replace(counter_keys, '@', coalesce(id_of('key', key_id), '')), ' ') AS counter_keys,
  usage, dispute, accept_by, locked_out, created_at, settled_at, NULL::integer AS refunded_days,
  status::text AS task_status, currency AS task_currency, budget_micros, completed_at, price_model, rate::numeric AS rate,
  unit_price, agreed_micros, trial, coalesce(refunded_micros, 0) AS refunded_micros,
  id AS cause_uuid, hold_id AS hold_uuid, requester_id AS payer_uuid, executor_tenant_id AS payee_uuid
FROM tasks
UNION ALL
SELECT id, NULL, subscription_id, payer_id, payee_id, key_id, agent_id, status, currency, amount_micros, fee_micros, fee_bps,
  hold_id, counter_keys, NULL, NULL, NULL, NULL, created_at, settled_at, refunded_days, NULL, NULL, NULL, NULL, NULL, NULL,
  NULL, NULL, NULL, coalesce(refunded_micros, 0),
  uuid_of(id), uuid_of(hold_id), uuid_of(payer_id), uuid_of(payee_id)
FROM period_settlements;

-- Takes the keys, or refuses for the first that is taken and has not expired.
CREATE FUNCTION reserve(wanted jsonb, at timestamptz) RETURNS void LANGUAGE plpgsql SET plan_cache_mode = force_generic_plan AS $$
DECLARE
  lost text;
BEGIN
  WITH wish AS (
    SELECT *, reservation_hash(key) AS key_hash
    FROM ROWS FROM (jsonb_to_recordset(wanted) AS (key text, fingerprint text, value text, expires_at timestamptz)) WITH ORDINALITY),
  taken AS (
    INSERT INTO reservations SELECT expires_at, key_hash, decode(fingerprint, 'hex'), value FROM wish ORDER BY key_hash
    ON CONFLICT (key_hash) DO UPDATE
      SET fingerprint = excluded.fingerprint, value = excluded.value, expires_at = excluded.expires_at
      WHERE reservations.expires_at <= at
    RETURNING key_hash)
  SELECT key INTO lost FROM wish WHERE key_hash NOT IN (TABLE taken) ORDER BY ordinality LIMIT 1;
  IF FOUND THEN
    PERFORM refuse(jsonb_build_object('reason', 'key_taken', 'key', lost));
  END IF;
END $$;

-- Logs events of subjects other than tasks, which are consecutive within each subject, and queues them for their consumers.
-- The first of a subject's audience never changes, so all its events wait in one tenant's line.
CREATE OR REPLACE FUNCTION log_events(logged jsonb) RETURNS void LANGUAGE plpgsql SET plan_cache_mode = force_generic_plan AS $$
BEGIN
  WITH event AS (INSERT INTO events SELECT * FROM jsonb_populate_recordset(NULL::events, logged) RETURNING *)
  INSERT INTO event_outbox (subject_id, first_seq, last_seq, tenant_id, audience, created_at)
  SELECT subject_id, min(seq), max(seq), coalesce(min(audience[1]), ''), coalesce(max(audience), '{}'), min(created_at)
  FROM event GROUP BY subject_id;
END $$;

-- Writes the function `update_tasks` from the table's columns. A migration that adds a column to `tasks` calls this again.
-- That function sets the columns that each change names, under the guard of its task's version, and returns the ids that it wrote.
-- A column that is not named keeps its stored value, so a large one is not copied.
CREATE PROCEDURE define_update_tasks() LANGUAGE plpgsql AS $$
BEGIN
  EXECUTE (
    SELECT format($define$
      CREATE OR REPLACE FUNCTION update_tasks(changes jsonb, ids uuid[], oldest uuid, newest uuid) RETURNS uuid[] LANGUAGE plpgsql AS $body$
      DECLARE
        written uuid[];
      BEGIN
        WITH updated AS (
          UPDATE tasks t SET (%s) = (
            SELECT %s FROM (SELECT changes -> (array_position(ids, t.id) - 1) AS change OFFSET 0) AS own,
              jsonb_populate_record(NULL::tasks, change) AS given)
          WHERE t.id = ANY (ids) AND t.id BETWEEN oldest AND newest
            AND t.version = (changes -> (array_position(ids, t.id) - 1) -> 'version')::integer - 1
          RETURNING t.id)
        SELECT ARRAY(TABLE updated) INTO written;
        RETURN written;
      END $body$ $define$,
      string_agg(quote_ident(attname), ', ' ORDER BY attnum),
      string_agg(format('CASE WHEN change ? %1$L THEN given.%1$I ELSE t.%1$I END', attname), ', ' ORDER BY attnum))
    FROM pg_attribute WHERE attrelid = 'tasks'::regclass AND attnum > 0 AND NOT attisdropped AND attname <> 'id');
END $$;
CALL define_update_tasks();

-- Commits changes to many tasks, with one statement for each table: all of them, or none and the reason why.
-- `task_ids` are the changed tasks and the parents of new ones, sorted. Bounds let Postgres skip partitions, as a list does not.
-- Like every writer, it locks tasks, then wallets, then counters. Wallets are the busiest, so they come late.
-- Its plans go by key from the start, since one that was made for a small table would be kept as the table grows.
CREATE FUNCTION commit_changes(changes jsonb, task_ids uuid[], changed_ids uuid[], at timestamptz) RETURNS jsonb LANGUAGE plpgsql
SET plan_cache_mode = force_generic_plan SET enable_seqscan = off SET enable_bitmapscan = off SET enable_hashjoin = off
SET enable_mergejoin = off AS $$
DECLARE
  oldest   uuid := task_ids[1];
  newest   uuid := task_ids[cardinality(task_ids)];
  written  uuid[];
  named    text[];
  earliest timestamptz;
BEGIN
  -- One task has no order to keep, and its update locks it.
  IF oldest IS NOT NULL AND (task_ids <> changed_ids OR oldest <> newest OR changes ? 'reservations') THEN
    PERFORM FROM tasks WHERE id = ANY (task_ids) AND id BETWEEN oldest AND newest ORDER BY id FOR NO KEY UPDATE;
  END IF;
  IF changes ? 'reservations' THEN
    PERFORM reserve(changes -> 'reservations', at);
  END IF;
  IF changes ? 'changed_tasks' THEN
    written := update_tasks(changes -> 'changed_tasks', changed_ids, oldest, newest);
    IF cardinality(written) < cardinality(changed_ids) THEN
      named := ARRAY(SELECT id_of('task', id) FROM unnest(changed_ids) AS id WHERE id <> ALL (written));
      PERFORM refuse(jsonb_build_object('reason', 'stale', 'named', named));
    END IF;
  END IF;
  IF changes ? 'new_tasks' THEN
    INSERT INTO tasks SELECT * FROM jsonb_populate_recordset(NULL::tasks, changes -> 'new_tasks');
    IF cardinality(task_ids) > cardinality(changed_ids) THEN
      named := ARRAY(
        SELECT id_of('task', id) FROM jsonb_to_recordset(changes -> 'new_tasks') AS child(id uuid, parent_task_id uuid, parent_assignment integer)
        WHERE parent_task_id IS NOT NULL AND parent_assignment IS DISTINCT FROM (
          SELECT assignment FROM tasks WHERE id = child.parent_task_id AND id BETWEEN oldest AND newest AND completed_at IS NULL));
      IF cardinality(named) > 0 THEN
        PERFORM refuse(jsonb_build_object('reason', 'parent_ended', 'named', named));
      END IF;
    END IF;
  END IF;
  IF changes ? 'replaced' THEN
    INSERT INTO past_attempts SELECT * FROM jsonb_populate_recordset(NULL::past_attempts, changes -> 'replaced');
  END IF;
  IF changes ? 'log' THEN
    WITH logged AS (
      INSERT INTO task_log SELECT * FROM jsonb_populate_recordset(NULL::task_log, changes -> 'log')
      RETURNING task_id, first_seq, last_seq, id_of('ten', requester_id) AS requester, id_of('ten', agent_tenant_id) AS executor, created_at),
    queued AS (
      INSERT INTO event_outbox (tenant_id, subject_id, first_seq, last_seq, audience, created_at)
      SELECT requester, id_of('task', task_id), first_seq, last_seq, array_remove(ARRAY[requester], executor) || executor, created_at
      FROM logged WHERE last_seq > 0)
    SELECT min(created_at) INTO earliest FROM logged;
    -- A closing also counts the tasks that move no money.
    PERFORM require_open_books(earliest);
  END IF;
  IF changes ? 'files' THEN
    PERFORM attach_files(changes -> 'files');
  END IF;
  IF changes ? 'audit' THEN
    INSERT INTO audit_records SELECT * FROM jsonb_populate_recordset(NULL::audit_records, changes -> 'audit');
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
  IF changes ? 'projects' THEN
    PERFORM require_project_room(changes -> 'projects');
  END IF;
  IF changes ? 'batch_rows' THEN
    PERFORM take_batch_rows(changes -> 'batch_rows');
  END IF;
  RETURN NULL;
EXCEPTION
  WHEN SQLSTATE 'HB001' THEN RETURN SQLERRM::jsonb;
  WHEN deadlock_detected THEN RETURN '{"reason": "deadlock"}';
  -- A held lock, a full disk and a read-only server are no fault of the changes, so each is told apart from a wrong one.
  WHEN lock_not_available THEN RETURN '{"reason": "locked"}';
  WHEN insufficient_resources OR read_only_sql_transaction OR system_error THEN RAISE;
  WHEN OTHERS THEN RETURN jsonb_build_object('reason', 'error', 'message', SQLERRM);
END $$;
