CREATE TABLE wallets (
  id                 text COLLATE "C" PRIMARY KEY,
  tenant_id          text COLLATE "C" NOT NULL REFERENCES tenants (id) ON DELETE RESTRICT ON UPDATE CASCADE,
  currency           text NOT NULL,
  promotional_micros bigint NOT NULL DEFAULT 0,
  paid_in_micros     bigint NOT NULL DEFAULT 0,
  earned_micros      bigint NOT NULL DEFAULT 0,
  held_micros        bigint NOT NULL DEFAULT 0,
  debt_micros        bigint NOT NULL DEFAULT 0,
  created_at         timestamptz(3) NOT NULL,
  CONSTRAINT wallets_never_overdrawn
    CHECK (least(promotional_micros, paid_in_micros, earned_micros, held_micros, -debt_micros) >= 0)
) WITH (fillfactor = 50);
CREATE UNIQUE INDEX wallets_tenant_id_currency_key ON wallets (tenant_id, currency);

CREATE TABLE transfers (
  id           text COLLATE "C" PRIMARY KEY,
  kind         text NOT NULL,
  reference    text COLLATE "C" NOT NULL,
  currency     text NOT NULL,
  ends_hold_id text COLLATE "C" REFERENCES transfers (id) ON DELETE RESTRICT ON UPDATE CASCADE,
  actor        text NOT NULL,
  key_id       text,
  agent_id     text,
  task_id      text COLLATE "C",
  note         text,
  created_at   timestamptz(3) NOT NULL
);
CREATE UNIQUE INDEX transfers_reference_key ON transfers (reference);
-- A hold ends at most once.
CREATE UNIQUE INDEX transfers_ends_hold_id_key ON transfers (ends_hold_id);

CREATE TABLE entries (
  transfer_id   text COLLATE "C" NOT NULL REFERENCES transfers (id) ON DELETE RESTRICT ON UPDATE CASCADE,
  line          smallint NOT NULL,
  wallet_id     text COLLATE "C",
  account       text NOT NULL,
  amount_micros bigint NOT NULL CHECK (amount_micros <> 0),
  PRIMARY KEY (transfer_id, line),
  CONSTRAINT entries_name_an_account CHECK (CASE
    WHEN wallet_id IS NULL THEN account IN ('outside', 'promotions', 'fees', 'promotional_fees', 'payouts')
    ELSE account IN ('promotional', 'paid_in', 'earned', 'held', 'debt') END)
);
CREATE INDEX entries_wallet_id_transfer_id_idx ON entries (wallet_id, transfer_id);

CREATE TRIGGER transfers_are_final BEFORE UPDATE OR DELETE OR TRUNCATE ON transfers
  FOR EACH STATEMENT EXECUTE FUNCTION forbid_change();
CREATE TRIGGER entries_are_final BEFORE UPDATE OR DELETE OR TRUNCATE ON entries
  FOR EACH STATEMENT EXECUTE FUNCTION forbid_change();

-- Whoever inserts entries, they sum to zero in the transfer's currency, and the balances follow them.
CREATE FUNCTION apply_entries() RETURNS trigger LANGUAGE plpgsql
SET plan_cache_mode = force_generic_plan SET enable_seqscan = off SET enable_hashjoin = off SET enable_mergejoin = off AS $$
DECLARE
  wrong text;
BEGIN
  SELECT transfer_id INTO wrong FROM inserted GROUP BY transfer_id HAVING sum(amount_micros) <> 0 LIMIT 1;
  IF FOUND THEN
    RAISE EXCEPTION 'the entries of % do not sum to zero', wrong;
  END IF;
  WITH moved AS (
    SELECT wallet_id, (SELECT currency FROM transfers WHERE id = transfer_id) AS currency,
      coalesce(sum(amount_micros) FILTER (WHERE account = 'promotional'), 0) AS promotional,
      coalesce(sum(amount_micros) FILTER (WHERE account = 'paid_in'), 0) AS paid_in,
      coalesce(sum(amount_micros) FILTER (WHERE account = 'earned'), 0) AS earned,
      coalesce(sum(amount_micros) FILTER (WHERE account = 'held'), 0) AS held,
      coalesce(sum(amount_micros) FILTER (WHERE account = 'debt'), 0) AS debt
    FROM inserted WHERE wallet_id IS NOT NULL GROUP BY 1, 2),
  applied AS (
    UPDATE wallets SET
      promotional_micros = promotional_micros + moved.promotional,
      paid_in_micros = paid_in_micros + moved.paid_in,
      earned_micros = earned_micros + moved.earned,
      held_micros = held_micros + moved.held,
      debt_micros = debt_micros + moved.debt
    FROM moved WHERE wallets.id = moved.wallet_id AND wallets.currency = moved.currency
    RETURNING moved.wallet_id, moved.currency)
  SELECT wallet_id INTO wrong FROM (SELECT wallet_id, currency FROM moved EXCEPT TABLE applied) AS unapplied LIMIT 1;
  IF FOUND THEN
    RAISE EXCEPTION '% is not a wallet in the currency of its transfer', wrong;
  END IF;
  RETURN NULL;
END $$;
CREATE TRIGGER entries_move_balances AFTER INSERT ON entries REFERENCING NEW TABLE AS inserted
  FOR EACH STATEMENT EXECUTE FUNCTION apply_entries();

CREATE FUNCTION write_transfer(transfer transfers, wallet_ids text[], accounts text[], amounts bigint[])
RETURNS void LANGUAGE plpgsql AS $$
BEGIN
  INSERT INTO transfers VALUES (transfer.*);
  INSERT INTO entries
  SELECT transfer.id, line, wallet_id, account, amount
  FROM unnest(wallet_ids, accounts, amounts) WITH ORDINALITY AS e(wallet_id, account, amount, line)
  WHERE amount <> 0;
END $$;

-- One move, as `ledger/holds.ts` builds it.
CREATE TYPE hold_move AS (
  transfer transfers, amount_micros bigint, fee_micros bigint, payer_id text COLLATE "C", payee_id text COLLATE "C",
  payee_tenant_id text, already_held boolean);

-- The entries that end holds: the charge less the fee goes to the payee, and the rest returns to the accounts it came from.
-- Promotional money stays promotional in the payee's wallet and in the fee, so it never becomes cash.
CREATE FUNCTION entries_that_end(moves hold_move[]) RETURNS entries[] LANGUAGE plpgsql AS $$
DECLARE
  hold            record;
  promotional     bigint;
  paid_in         bigint;
  promotional_fee bigint;
  legs            entries[];
BEGIN
  FOR hold IN
    SELECT (transfer).id, move.amount_micros AS charge, fee_micros AS fee, payee_id, source.*
    FROM unnest(moves) AS move, LATERAL (
      SELECT max(wallet_id) AS payer_id,
        sum(amount_micros) FILTER (WHERE account = 'held')::bigint AS amount,
        coalesce(-sum(amount_micros) FILTER (WHERE account = 'promotional'), 0)::bigint AS promotional,
        coalesce(-sum(amount_micros) FILTER (WHERE account = 'paid_in'), 0)::bigint AS paid_in,
        coalesce(-sum(amount_micros) FILTER (WHERE account = 'earned'), 0)::bigint AS earned
      FROM entries WHERE transfer_id = (transfer).ends_hold_id) AS source
    WHERE (transfer).ends_hold_id IS NOT NULL
  LOOP
    IF (0 <= hold.fee AND hold.fee <= hold.charge AND hold.charge <= hold.amount) IS NOT TRUE THEN
      RAISE EXCEPTION 'the hold that % ends cannot pay % with a fee of %', hold.id, hold.charge, hold.fee;
    END IF;
    promotional := least(hold.charge, hold.promotional);
    paid_in := least(hold.charge - promotional, hold.paid_in);
    promotional_fee := div(hold.fee::numeric * promotional, greatest(hold.charge, 1));
    legs := legs || ARRAY[
      (hold.id, 1, hold.payer_id, 'held', -hold.amount),
      (hold.id, 2, hold.payer_id, 'promotional', hold.promotional - promotional),
      (hold.id, 3, hold.payer_id, 'paid_in', hold.paid_in - paid_in),
      (hold.id, 4, hold.payer_id, 'earned', hold.earned - (hold.charge - promotional - paid_in)),
      (hold.id, 5, hold.payee_id, 'promotional', promotional - promotional_fee),
      (hold.id, 6, hold.payee_id, 'earned', (hold.charge - promotional) - (hold.fee - promotional_fee)),
      (hold.id, 7, NULL, 'promotional_fees', promotional_fee),
      (hold.id, 8, NULL, 'fees', hold.fee - promotional_fee)]::entries[];
  END LOOP;
  RETURN legs;
END $$;

-- The entries that place holds, each from what the ones before it left of promotional, paid-in and earned money in that order.
CREATE FUNCTION entries_that_hold(moves hold_move[]) RETURNS entries[] LANGUAGE plpgsql AS $$
DECLARE
  hold        record;
  payer       wallets;
  available   bigint;
  promotional bigint;
  paid_in     bigint;
  earned      bigint;
  legs        entries[];
BEGIN
  FOR hold IN
    SELECT (transfer).id, (transfer).currency, amount_micros AS amount, payer_id, already_held,
      (SELECT wallets FROM wallets WHERE id = payer_id) AS wallet
    FROM unnest(moves) WITH ORDINALITY WHERE (transfer).ends_hold_id IS NULL ORDER BY payer_id, ordinality
  LOOP
    IF payer.id IS DISTINCT FROM hold.payer_id THEN
      payer := hold.wallet;
    END IF;
    available := CASE WHEN payer.debt_micros = 0 OR hold.already_held
      THEN payer.promotional_micros + payer.paid_in_micros + payer.earned_micros ELSE 0 END;
    IF available < hold.amount THEN
      PERFORM refuse(jsonb_build_object('reason', 'insufficient_funds', 'currency', hold.currency,
        'required', hold.amount::text, 'available', available::text, 'debt', (-coalesce(payer.debt_micros, 0))::text));
    END IF;
    promotional := least(hold.amount, payer.promotional_micros);
    paid_in := least(hold.amount - promotional, payer.paid_in_micros);
    earned := hold.amount - promotional - paid_in;
    payer.promotional_micros := payer.promotional_micros - promotional;
    payer.paid_in_micros := payer.paid_in_micros - paid_in;
    payer.earned_micros := payer.earned_micros - earned;
    legs := legs || ARRAY[
      (hold.id, 1, hold.payer_id, 'promotional', -promotional),
      (hold.id, 2, hold.payer_id, 'paid_in', -paid_in),
      (hold.id, 3, hold.payer_id, 'earned', -earned),
      (hold.id, 4, hold.payer_id, 'held', hold.amount)]::entries[];
  END LOOP;
  RETURN legs;
END $$;

-- Locks the wallets by id, as every writer does. Then it ends holds, and only then places holds, which can use what returned.
CREATE FUNCTION move_holds(given jsonb) RETURNS void LANGUAGE plpgsql
SET plan_cache_mode = force_generic_plan SET enable_seqscan = off SET enable_hashjoin = off SET enable_mergejoin = off AS $$
DECLARE
  moves hold_move[] := ARRAY(SELECT move FROM jsonb_populate_recordset(NULL::hold_move, given) AS move);
  named text[] := ARRAY(SELECT DISTINCT id FROM unnest(moves), unnest(ARRAY[payer_id, payee_id]) AS id WHERE id IS NOT NULL);
  locked bigint;
  legs  entries[];
BEGIN
  PERFORM FROM wallets WHERE id = ANY (named) ORDER BY id FOR NO KEY UPDATE;
  GET DIAGNOSTICS locked = ROW_COUNT;
  IF locked < cardinality(named) THEN
    INSERT INTO wallets (id, tenant_id, currency, created_at)
    SELECT payee_id, payee_tenant_id, (transfer).currency, (transfer).created_at FROM unnest(moves)
    WHERE payee_id IS NOT NULL ORDER BY payee_id ON CONFLICT DO NOTHING;
    PERFORM FROM wallets WHERE id = ANY (named) ORDER BY id FOR NO KEY UPDATE;
  END IF;
  INSERT INTO transfers SELECT (transfer).* FROM unnest(moves);
  legs := entries_that_end(moves);
  IF legs IS NOT NULL THEN
    INSERT INTO entries SELECT * FROM unnest(legs) WHERE amount_micros <> 0;
  END IF;
  legs := entries_that_hold(moves);
  IF legs IS NOT NULL THEN
    INSERT INTO entries SELECT * FROM unnest(legs) WHERE amount_micros <> 0;
  END IF;
END $$;
