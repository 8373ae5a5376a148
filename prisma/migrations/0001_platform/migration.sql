CREATE TABLE data_keys (
  id         text PRIMARY KEY,
  wrapped    text NOT NULL,
  created_at timestamptz(3) NOT NULL
);

CREATE TABLE claims (
  key         text COLLATE "C" PRIMARY KEY,
  fingerprint text,
  value       text,
  expires_at  timestamptz(3)
);
CREATE INDEX claims_expires_at_idx ON claims (expires_at);

CREATE TABLE counters (
  key   text COLLATE "C" PRIMARY KEY,
  value bigint NOT NULL CHECK (value >= 0)
) WITH (fillfactor = 50);

-- Aborts the current change. The hub reads SQLSTATE HB001 as a refusal, and its message as the reason.
CREATE FUNCTION refuse(reason jsonb) RETURNS void LANGUAGE plpgsql AS $$
BEGIN
  RAISE EXCEPTION USING ERRCODE = 'HB001', MESSAGE = reason::text;
END $$;

-- Takes each claim, or refuses when one is taken and has not expired.
CREATE FUNCTION take_claims(wanted jsonb, at timestamptz) RETURNS void LANGUAGE plpgsql AS $$
DECLARE
  claim claims;
BEGIN
  FOR claim IN SELECT * FROM jsonb_populate_recordset(NULL::claims, wanted) LOOP
    INSERT INTO claims VALUES (claim.*)
    ON CONFLICT (key) DO UPDATE
      SET fingerprint = excluded.fingerprint, value = excluded.value, expires_at = excluded.expires_at
      WHERE claims.expires_at <= at;
    IF NOT FOUND THEN
      PERFORM refuse(jsonb_build_object('reason', 'claim_taken', 'key', claim.key));
    END IF;
  END LOOP;
END $$;

-- Applies each {key, delta, cap?} in turn, and refuses an increase that would pass its cap.
CREATE FUNCTION move_counters(moves jsonb) RETURNS void LANGUAGE plpgsql AS $$
DECLARE
  move  record;
  total bigint;
BEGIN
  FOR move IN SELECT * FROM jsonb_to_recordset(moves) AS m(key text, delta bigint, cap bigint) LOOP
    INSERT INTO counters VALUES (move.key, greatest(move.delta, 0))
    ON CONFLICT (key) DO UPDATE SET value = counters.value + move.delta
    RETURNING value INTO total;
    IF move.delta > 0 AND total > move.cap THEN
      PERFORM refuse(jsonb_build_object('reason', 'cap_reached', 'key', move.key, 'used', (total - move.delta)::text));
    END IF;
  END LOOP;
END $$;

CREATE FUNCTION forbid_change() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
  RAISE EXCEPTION '% is append-only', TG_TABLE_NAME;
END $$;
