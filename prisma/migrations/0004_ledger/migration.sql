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
CREATE FUNCTION apply_entries() RETURNS trigger LANGUAGE plpgsql AS $$
DECLARE
  moved record;
BEGIN
  FOR moved IN
    SELECT transfer_id, wallet_id,
      sum(sum(amount_micros)) OVER (PARTITION BY transfer_id) AS transfer_total,
      coalesce(sum(amount_micros) FILTER (WHERE account = 'promotional'), 0) AS promotional,
      coalesce(sum(amount_micros) FILTER (WHERE account = 'paid_in'), 0) AS paid_in,
      coalesce(sum(amount_micros) FILTER (WHERE account = 'earned'), 0) AS earned,
      coalesce(sum(amount_micros) FILTER (WHERE account = 'held'), 0) AS held,
      coalesce(sum(amount_micros) FILTER (WHERE account = 'debt'), 0) AS debt
    FROM inserted GROUP BY transfer_id, wallet_id
  LOOP
    IF moved.transfer_total <> 0 THEN
      RAISE EXCEPTION 'the entries of % do not sum to zero', moved.transfer_id;
    END IF;
    CONTINUE WHEN moved.wallet_id IS NULL;
    UPDATE wallets SET
      promotional_micros = promotional_micros + moved.promotional,
      paid_in_micros = paid_in_micros + moved.paid_in,
      earned_micros = earned_micros + moved.earned,
      held_micros = held_micros + moved.held,
      debt_micros = debt_micros + moved.debt
    WHERE id = moved.wallet_id AND currency = (SELECT currency FROM transfers WHERE id = moved.transfer_id);
    IF NOT FOUND THEN
      RAISE EXCEPTION '% is not a wallet in the currency of %', moved.wallet_id, moved.transfer_id;
    END IF;
  END LOOP;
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

-- Moves `amount` into `held`, from promotional, paid-in and earned money in that order.
CREATE FUNCTION place_hold(transfer transfers, payer_id text, amount bigint, already_held boolean)
RETURNS void LANGUAGE plpgsql AS $$
DECLARE
  payer       wallets;
  available   bigint;
  promotional bigint;
  paid_in     bigint;
BEGIN
  SELECT * INTO payer FROM wallets WHERE id = payer_id FOR NO KEY UPDATE;
  available := CASE WHEN payer.debt_micros = 0 OR already_held
    THEN payer.promotional_micros + payer.paid_in_micros + payer.earned_micros ELSE 0 END;
  IF available < amount THEN
    PERFORM refuse(jsonb_build_object('reason', 'insufficient_funds', 'currency', transfer.currency,
      'required', amount::text, 'available', available::text, 'debt', (-coalesce(payer.debt_micros, 0))::text));
  END IF;
  promotional := least(amount, payer.promotional_micros);
  paid_in := least(amount - promotional, payer.paid_in_micros);
  PERFORM write_transfer(transfer,
    array_fill(payer_id, ARRAY[4]),
    ARRAY['promotional', 'paid_in', 'earned', 'held'],
    ARRAY[-promotional, -paid_in, promotional + paid_in - amount, amount]);
END $$;

-- Ends a hold: `charge` less `fee` goes to the payee, and the rest returns to the accounts it came from.
-- Promotional money stays promotional in the payee's wallet and in the fee, so it never becomes cash.
CREATE FUNCTION end_hold(transfer transfers, payee_id text, payee_tenant_id text, charge bigint, fee bigint)
RETURNS void LANGUAGE plpgsql AS $$
DECLARE
  hold            record;
  promotional     bigint;
  paid_in         bigint;
  promotional_fee bigint;
BEGIN
  SELECT max(wallet_id) AS payer_id,
    sum(amount_micros) FILTER (WHERE account = 'held')::bigint AS amount,
    coalesce(-sum(amount_micros) FILTER (WHERE account = 'promotional'), 0)::bigint AS promotional,
    coalesce(-sum(amount_micros) FILTER (WHERE account = 'paid_in'), 0)::bigint AS paid_in,
    coalesce(-sum(amount_micros) FILTER (WHERE account = 'earned'), 0)::bigint AS earned
  INTO hold FROM entries WHERE transfer_id = transfer.ends_hold_id;
  IF (0 <= fee AND fee <= charge AND charge <= hold.amount) IS NOT TRUE THEN
    RAISE EXCEPTION 'hold % cannot pay % with a fee of %', transfer.ends_hold_id, charge, fee;
  END IF;
  IF charge > 0 THEN
    INSERT INTO wallets (id, tenant_id, currency, created_at)
    VALUES (payee_id, payee_tenant_id, transfer.currency, transfer.created_at) ON CONFLICT DO NOTHING;
  END IF;
  promotional := least(charge, hold.promotional);
  paid_in := least(charge - promotional, hold.paid_in);
  promotional_fee := div(fee::numeric * promotional, greatest(charge, 1));
  PERFORM write_transfer(transfer,
    ARRAY[hold.payer_id, hold.payer_id, hold.payer_id, hold.payer_id, payee_id, payee_id, NULL, NULL],
    ARRAY['held', 'promotional', 'paid_in', 'earned', 'promotional', 'earned', 'promotional_fees', 'fees'],
    ARRAY[
      -hold.amount, hold.promotional - promotional, hold.paid_in - paid_in, hold.earned - (charge - promotional - paid_in),
      promotional - promotional_fee, (charge - promotional) - (fee - promotional_fee),
      promotional_fee, fee - promotional_fee]);
END $$;

-- Applies a list of hold moves, as `ledger/holds.ts` builds them.
CREATE FUNCTION move_holds(moves jsonb) RETURNS void LANGUAGE plpgsql AS $$
DECLARE
  move     jsonb;
  transfer transfers;
BEGIN
  FOR i IN 0 .. jsonb_array_length(moves) - 1 LOOP
    move := moves -> i;
    transfer := jsonb_populate_record(NULL::transfers, move -> 'transfer');
    IF transfer.ends_hold_id IS NULL THEN
      PERFORM place_hold(transfer, move ->> 'payer_id', (move ->> 'amount_micros')::bigint,
        (move -> 'already_held')::boolean);
    ELSE
      PERFORM end_hold(transfer, move ->> 'payee_id', move ->> 'payee_tenant_id',
        (move ->> 'amount_micros')::bigint, (move ->> 'fee_micros')::bigint);
    END IF;
  END LOOP;
END $$;

CREATE FUNCTION lock_wallets(ids text[]) RETURNS void LANGUAGE plpgsql AS $$
BEGIN
  PERFORM FROM wallets WHERE id = ANY (ids) ORDER BY id FOR NO KEY UPDATE;
END $$;
