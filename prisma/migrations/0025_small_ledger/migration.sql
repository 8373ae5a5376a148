-- A transfer becomes one row, with a column for each account that it can move.
SET LOCAL work_mem = '128MB';
SET LOCAL maintenance_work_mem = '256MB';

DROP FUNCTION move_holds, entries_that_hold, entries_that_end, write_transfer;
DROP FUNCTION apply_entries CASCADE;
DROP TYPE hold_move;
ALTER TABLE transfers RENAME TO old_transfers;

CREATE TYPE transfer_kind AS ENUM ('hold', 'settlement', 'release', 'credit', 'debit', 'top_up', 'top_up_refund',
  'refund', 'refund_cover',
  'chargeback', 'reversal_undone', 'debt_repayment', 'payout', 'payout_sent', 'payout_returned');

-- A hold and its end share `cause_id` and `step`, so they lie in one partition. prisma/models/ledger.prisma explains the columns.
CREATE TABLE transfers (
  id                uuid NOT NULL,
  cause_id          uuid NOT NULL,
  step              integer NOT NULL DEFAULT 0,
  kind              transfer_kind NOT NULL,
  created_at        timestamptz(3) NOT NULL,
  promotional       bigint NOT NULL DEFAULT 0,
  paid_in           bigint NOT NULL DEFAULT 0,
  earned            bigint NOT NULL DEFAULT 0,
  held              bigint NOT NULL DEFAULT 0,
  debt              bigint NOT NULL DEFAULT 0,
  payee_promotional bigint NOT NULL DEFAULT 0,
  payee_earned      bigint NOT NULL DEFAULT 0,
  outside           bigint NOT NULL DEFAULT 0,
  promotions        bigint NOT NULL DEFAULT 0,
  payouts           bigint NOT NULL DEFAULT 0,
  fees              bigint NOT NULL DEFAULT 0,
  promotional_fees  bigint NOT NULL DEFAULT 0,
  tenant_id         uuid,
  payee_id          uuid,
  agent_id          uuid,
  key_id            uuid,
  ends              boolean NOT NULL DEFAULT false,
  currency          text COLLATE "C" NOT NULL,
  actor             text NOT NULL,
  note              text,
  CONSTRAINT transfers_sum_to_zero CHECK (promotional + paid_in + earned + held + debt + payee_promotional + payee_earned
    + outside + promotions + payouts + fees + promotional_fees = 0)
) PARTITION BY RANGE (cause_id);

CREATE TABLE transfer_references (
  reference   text COLLATE "C" PRIMARY KEY,
  transfer_id uuid NOT NULL
);

CREATE TRIGGER transfers_are_final BEFORE UPDATE OR DELETE OR TRUNCATE ON transfers
  FOR EACH STATEMENT EXECUTE FUNCTION forbid_change();
CREATE TRIGGER transfer_references_are_final BEFORE UPDATE OR DELETE OR TRUNCATE ON transfer_references
  FOR EACH STATEMENT EXECUTE FUNCTION forbid_change();

CREATE FUNCTION wallet_id_of(tenant_id uuid, currency text) RETURNS text LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN id_of('wal', tenant_id) || '_' || lower(currency COLLATE "C");

-- Whoever inserts transfers, only a hold and its end move held money, the end frees exactly what the hold held,
-- the balances follow, and the month is open.
CREATE FUNCTION apply_transfers() RETURNS trigger LANGUAGE plpgsql
SET plan_cache_mode = force_generic_plan SET enable_seqscan = off SET enable_bitmapscan = off SET enable_hashjoin = off
SET enable_mergejoin = off AS $$
DECLARE
  wrong    text;
  earliest timestamptz;
  missing  bigint;
BEGIN
  SELECT min(created_at), min(id::text) FILTER (WHERE CASE
    WHEN kind = 'hold' THEN held > 0 AND NOT ends
    WHEN kind IN ('settlement', 'release') THEN ends AND (
      SELECT (hold.tenant_id, hold.currency, hold.held) = (own.tenant_id, own.currency, -own.held) AND hold.held > 0
      FROM transfers AS hold WHERE (hold.cause_id, hold.step, hold.ends) = (own.cause_id, own.step, false))
    ELSE held = 0 AND NOT ends END IS NOT TRUE)
  INTO earliest, wrong FROM inserted AS own;
  IF wrong IS NOT NULL THEN
    RAISE EXCEPTION 'transfer % moves held money, but is neither a hold nor the end of a whole one', wrong;
  END IF;
  PERFORM require_open_books(earliest);

  WITH moved AS (
    SELECT wallet_id_of(tenant_id, currency) AS wallet_id, sum(promotional)::bigint AS promotional, sum(paid_in)::bigint AS paid_in,
      sum(earned)::bigint AS earned, sum(held)::bigint AS held, sum(debt)::bigint AS debt
    FROM (
      SELECT tenant_id, currency, promotional, paid_in, earned, held, debt
      FROM inserted WHERE promotional | paid_in | earned | held | debt <> 0
      UNION ALL
      SELECT payee_id, currency, payee_promotional, 0, payee_earned, 0, 0 FROM inserted WHERE payee_promotional | payee_earned <> 0
    ) AS sides GROUP BY tenant_id, currency),
  applied AS (
    UPDATE wallets SET
      promotional_micros = promotional_micros + promotional, paid_in_micros = paid_in_micros + paid_in,
      earned_micros = earned_micros + earned, held_micros = held_micros + held, debt_micros = debt_micros + debt
    FROM moved WHERE id = wallet_id RETURNING 1)
  SELECT (SELECT count(*) FROM moved) - count(*) INTO missing FROM applied;
  IF missing > 0 THEN
    RAISE EXCEPTION 'a transfer moves the money of a tenant that has no wallet in its currency';
  END IF;
  RETURN NULL;
END $$;
CREATE TRIGGER transfers_move_balances AFTER INSERT ON transfers REFERENCING NEW TABLE AS inserted
  FOR EACH STATEMENT EXECUTE FUNCTION apply_transfers();

SELECT add_partition('transfers', month) FROM (
  SELECT DISTINCT date_trunc('month', id_time(uuid_of(id)), 'UTC') AS month FROM old_transfers ORDER BY 1) AS months;

INSERT INTO transfer_references SELECT reference, uuid_of(id) FROM old_transfers
WHERE kind NOT IN ('hold', 'settlement', 'release') AND reference <> id;

-- The balances have these transfers already.
ALTER TABLE transfers DISABLE TRIGGER transfers_move_balances;
-- A hold's reference was `hold:<task id>:<version>` or `hold:<settlement id>`. Its end had the payee in lines 5 and 6.
INSERT INTO transfers
SELECT uuid_of(t.id), uuid_of(coalesce(split_part(cause, ':', 2), t.id)),
  coalesce(nullif(split_part(cause, ':', 3), '')::integer, 0), t.kind::transfer_kind, t.created_at,
  coalesce(promotional, 0), coalesce(paid_in, 0), coalesce(earned, 0), coalesce(held, 0), coalesce(debt, 0),
  coalesce(payee_promotional, 0), coalesce(payee_earned, 0),
  coalesce(outside, 0), coalesce(promotions, 0), coalesce(payouts, 0), coalesce(fees, 0), coalesce(promotional_fees, 0),
  substr(wallet_id, 5, 32)::uuid,
  -- A fee that took the whole charge left the payee no entry.
  CASE WHEN t.kind = 'settlement' THEN substr(coalesce(payee_wallet_id,
    (SELECT payee_id FROM settlements WHERE task_id = t.task_id),
    (SELECT payee_id FROM settlements WHERE id = split_part(cause, ':', 2))), 5, 32)::uuid END,
  uuid_of(t.agent_id), uuid_of(t.key_id), t.ends_hold_id IS NOT NULL, t.currency,
  CASE WHEN t.actor = 'key:' || t.key_id THEN 'key' ELSE replace(t.actor, coalesce(t.task_id || '.', ''), '') END, t.note
FROM old_transfers AS t
LEFT JOIN old_transfers AS hold ON hold.id = t.ends_hold_id
CROSS JOIN LATERAL (SELECT CASE WHEN t.kind = 'hold' THEN t.reference ELSE hold.reference END AS cause) AS caused
LEFT JOIN (
  SELECT transfer_id, max(wallet_id) FILTER (WHERE line <= 4) AS wallet_id, max(wallet_id) FILTER (WHERE line > 4) AS payee_wallet_id,
    sum(amount_micros) FILTER (WHERE account = 'promotional' AND line <= 4) AS promotional,
    sum(amount_micros) FILTER (WHERE account = 'paid_in') AS paid_in,
    sum(amount_micros) FILTER (WHERE account = 'earned' AND line <= 4) AS earned,
    sum(amount_micros) FILTER (WHERE account = 'held') AS held,
    sum(amount_micros) FILTER (WHERE account = 'debt') AS debt,
    sum(amount_micros) FILTER (WHERE account = 'promotional' AND line > 4) AS payee_promotional,
    sum(amount_micros) FILTER (WHERE account = 'earned' AND line > 4) AS payee_earned,
    sum(amount_micros) FILTER (WHERE account = 'outside') AS outside,
    sum(amount_micros) FILTER (WHERE account = 'promotions') AS promotions,
    sum(amount_micros) FILTER (WHERE account = 'payouts') AS payouts,
    sum(amount_micros) FILTER (WHERE account = 'fees') AS fees,
    sum(amount_micros) FILTER (WHERE account = 'promotional_fees') AS promotional_fees
  FROM entries GROUP BY transfer_id) AS legs ON legs.transfer_id = t.id;
ALTER TABLE transfers ENABLE TRIGGER transfers_move_balances;

DROP TABLE entries, old_transfers;

-- One cause holds money once, and a hold ends once.
ALTER TABLE transfers ADD PRIMARY KEY (cause_id, step, ends);
CREATE INDEX transfers_tenant_id_currency_id_idx ON transfers (tenant_id, currency, id);
CREATE INDEX transfers_earnings_idx ON transfers (payee_id, currency, id) WHERE payee_id IS NOT NULL;
CREATE INDEX transfers_created_at_idx ON transfers (created_at);

-- An id begins with its time, so a period is a range of ids. The few that are more than 5 seconds off are listed.
CREATE FUNCTION is_off_time(id uuid, created_at timestamptz) RETURNS boolean LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN abs(date_part('epoch', id_time(id) - created_at)) > 5;
CREATE INDEX transfers_off_time_idx ON transfers (created_at, id) WHERE is_off_time(id, created_at);

-- Every transfer of the period has an id between these two.
CREATE FUNCTION transfer_ids_between(begins timestamptz, ends timestamptz, OUT lowest uuid, OUT highest uuid) LANGUAGE plpgsql STABLE
SET plan_cache_mode = force_generic_plan SET enable_seqscan = off SET enable_bitmapscan = off AS $$
BEGIN
  SELECT least(first_id_at($1 - interval '6 seconds'), min(id::text COLLATE "C")::uuid),
    greatest(first_id_at($2 + interval '6 seconds'), max(id::text COLLATE "C")::uuid) INTO lowest, highest
  FROM transfers WHERE is_off_time(id, created_at) AND created_at >= $1 AND created_at < $2;
END $$;

-- One move, as `ledger/holds.ts` builds it.
CREATE TYPE hold_move AS (
  id uuid, cause_id uuid, step integer, hold_id uuid, tenant_id uuid, payee_id uuid, agent_id uuid, key_id uuid,
  currency text, actor text, created_at timestamptz, amount_micros bigint, fee_micros bigint, already_held boolean);

-- Ends a hold: the charge less the fee goes to the payee, and the rest returns to the accounts it came from.
-- Promotional money stays promotional in the payee's wallet and in the fee, so it never becomes cash.
CREATE FUNCTION end_of_hold(hold transfers, move hold_move) RETURNS transfers LANGUAGE plpgsql AS $$
DECLARE
  charge      bigint := move.amount_micros;
  promotional bigint := least(charge, -hold.promotional);
  paid_in     bigint := least(charge - promotional, -hold.paid_in);
  ending      transfers := hold;
BEGIN
  IF (0 <= move.fee_micros AND move.fee_micros <= charge AND charge <= hold.held) IS NOT TRUE THEN
    RAISE EXCEPTION 'the hold % cannot pay % with a fee of %', move.hold_id, charge, move.fee_micros;
  END IF;
  ending.id := move.id;
  ending.ends := true;
  ending.kind := CASE WHEN charge > 0 THEN 'settlement'::transfer_kind ELSE 'release' END;
  ending.actor := move.actor;
  ending.created_at := move.created_at;
  ending.payee_id := move.payee_id;
  ending.held := -hold.held;
  ending.promotional := -hold.promotional - promotional;
  ending.paid_in := -hold.paid_in - paid_in;
  ending.earned := -hold.earned - (charge - promotional - paid_in);
  ending.promotional_fees := div(move.fee_micros::numeric * promotional, greatest(charge, 1));
  ending.fees := move.fee_micros - ending.promotional_fees;
  ending.payee_promotional := promotional - ending.promotional_fees;
  ending.payee_earned := charge - promotional - ending.fees;
  RETURN ending;
END $$;

-- Places a hold on promotional, paid-in and earned money, in that order.
CREATE FUNCTION new_hold(payer wallets, move hold_move) RETURNS transfers LANGUAGE plpgsql AS $$
DECLARE
  amount      bigint := move.amount_micros;
  available   bigint := CASE WHEN payer.id IS NOT NULL AND (payer.debt_micros = 0 OR move.already_held)
    THEN payer.promotional_micros + payer.paid_in_micros + payer.earned_micros ELSE 0 END;
  promotional bigint := least(amount, payer.promotional_micros);
  paid_in     bigint := least(amount - promotional, payer.paid_in_micros);
BEGIN
  IF available < amount THEN
    PERFORM refuse(jsonb_build_object('reason', 'insufficient_funds', 'key', wallet_id_of(move.tenant_id, move.currency),
      'currency', move.currency, 'required', amount::text, 'available', available::text,
      'debt', (-coalesce(payer.debt_micros, 0))::text));
  END IF;
  RETURN ROW(move.id, move.cause_id, move.step, 'hold', move.created_at,
    -promotional, -paid_in, promotional + paid_in - amount, amount, 0, 0, 0, 0, 0, 0, 0, 0,
    move.tenant_id, NULL, move.agent_id, move.key_id, false, move.currency, move.actor, NULL)::transfers;
END $$;

CREATE FUNCTION with_funds(wallet wallets, promotional bigint, paid_in bigint, earned bigint) RETURNS wallets LANGUAGE plpgsql AS $$
BEGIN
  wallet.promotional_micros := wallet.promotional_micros + promotional;
  wallet.paid_in_micros := wallet.paid_in_micros + paid_in;
  wallet.earned_micros := wallet.earned_micros + earned;
  RETURN wallet;
END $$;

-- For a payee's first earnings in a currency. Returns the wallet locked.
CREATE FUNCTION open_wallet(owner uuid, currency text, at timestamptz) RETURNS wallets LANGUAGE sql AS $$
  INSERT INTO wallets (id, tenant_id, currency, created_at) VALUES (wallet_id_of($1, $2), id_of('ten', $1), $2, $3) ON CONFLICT DO NOTHING;
  SELECT * FROM wallets WHERE id = wallet_id_of($1, $2) FOR NO KEY UPDATE;
$$;

-- Locks the wallets by id, as every writer does. Then it ends holds, and only then places holds, which can use what returned.
-- It follows the balances in memory, so that one statement writes all the transfers and each wallet is updated once.
CREATE FUNCTION move_holds(given jsonb) RETURNS void LANGUAGE plpgsql
SET plan_cache_mode = force_generic_plan SET enable_seqscan = off SET enable_bitmapscan = off SET enable_hashjoin = off
SET enable_mergejoin = off AS $$
DECLARE
  move     hold_move;
  endings  hold_move[] := '{}';
  holds    hold_move[] := '{}';
  named    text[];
  wallet   wallets;
  locked   wallets[];
  ids      text[] := '{}';
  place    integer;
  ending   record;
  transfer transfers;
  written  transfers[];
BEGIN
  FOR move IN SELECT * FROM jsonb_populate_recordset(NULL::hold_move, given) LOOP
    named := array_append(named, wallet_id_of(move.tenant_id, move.currency));
    IF move.payee_id IS NOT NULL THEN
      named := array_append(named, wallet_id_of(move.payee_id, move.currency));
    END IF;
    IF move.hold_id IS NULL THEN
      holds := array_append(holds, move);
    ELSE
      endings := array_append(endings, move);
    END IF;
  END LOOP;
  FOR wallet IN SELECT * FROM wallets WHERE id = ANY (named) ORDER BY id FOR NO KEY UPDATE LOOP
    locked := array_append(locked, wallet);
    ids := array_append(ids, wallet.id);
  END LOOP;

  IF cardinality(endings) > 0 THEN
    -- Only the primary key can find the hold as this is written, whatever the statistics were when it was planned.
    FOR ending IN
      SELECT end_of_hold((SELECT hold FROM transfers AS hold WHERE cause_id = m.cause_id AND (id = m.hold_id) IS TRUE AND NOT ends), m) AS transfer
      FROM unnest(endings) AS m
    LOOP
      transfer := ending.transfer;
      written := array_append(written, transfer);
      place := array_position(ids, wallet_id_of(transfer.tenant_id, transfer.currency));
      locked[place] := with_funds(locked[place], transfer.promotional, transfer.paid_in, transfer.earned);
      CONTINUE WHEN transfer.payee_id IS NULL;
      place := array_position(ids, wallet_id_of(transfer.payee_id, transfer.currency));
      IF place IS NULL THEN
        wallet := open_wallet(transfer.payee_id, transfer.currency, transfer.created_at);
        locked := array_append(locked, wallet);
        ids := array_append(ids, wallet.id);
        place := cardinality(ids);
      END IF;
      locked[place] := with_funds(locked[place], transfer.payee_promotional, 0, transfer.payee_earned);
    END LOOP;
  END IF;

  FOREACH move IN ARRAY holds LOOP
    place := array_position(ids, wallet_id_of(move.tenant_id, move.currency));
    transfer := new_hold(locked[place], move);
    written := array_append(written, transfer);
    locked[place] := with_funds(locked[place], transfer.promotional, transfer.paid_in, transfer.earned);
  END LOOP;
  INSERT INTO transfers SELECT * FROM unnest(written);
END $$;

-- The partitions ahead come last, since the planner would take one that was analysed while empty to stay so.
ANALYZE transfers;
SELECT add_partitions_ahead(now());
