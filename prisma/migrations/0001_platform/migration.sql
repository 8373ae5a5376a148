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

-- Takes the claims, or refuses for the first that is taken and has not expired.
CREATE FUNCTION take_claims(wanted jsonb, at timestamptz) RETURNS void LANGUAGE plpgsql
SET plan_cache_mode = force_generic_plan AS $$
DECLARE
  lost text;
BEGIN
  WITH claim AS (SELECT * FROM jsonb_populate_recordset(NULL::claims, wanted) WITH ORDINALITY),
  taken AS (
    INSERT INTO claims SELECT key, fingerprint, value, expires_at FROM claim ORDER BY key
    ON CONFLICT (key) DO UPDATE
      SET fingerprint = excluded.fingerprint, value = excluded.value, expires_at = excluded.expires_at
      WHERE claims.expires_at <= at
    RETURNING key)
  SELECT key INTO lost FROM claim WHERE key NOT IN (SELECT key FROM taken) ORDER BY ordinality LIMIT 1;
  IF FOUND THEN
    PERFORM refuse(jsonb_build_object('reason', 'claim_taken', 'key', lost));
  END IF;
END $$;

-- Applies a list of {key, delta, cap?}, locking by key, and refuses an increase that would leave its counter past its cap.
CREATE FUNCTION move_counters(moves jsonb) RETURNS void LANGUAGE plpgsql SET plan_cache_mode = force_generic_plan AS $$
DECLARE
  passed record;
BEGIN
  WITH move AS (
    SELECT key COLLATE "C", sum(delta) AS delta, sum(greatest(delta, 0)) AS increase, min(cap) FILTER (WHERE delta > 0) AS cap
    FROM jsonb_to_recordset(moves) AS m(key text, delta bigint, cap bigint) GROUP BY 1),
  moved AS (
    INSERT INTO counters SELECT key, greatest(delta, 0) FROM move ORDER BY key
    ON CONFLICT (key) DO UPDATE SET value = counters.value + CASE WHEN excluded.value > 0
      THEN excluded.value ELSE (SELECT delta FROM move WHERE key = excluded.key) END
    RETURNING key, value)
  SELECT key, value - increase AS used INTO passed FROM move JOIN moved USING (key)
  WHERE cap IS NOT NULL AND value > cap ORDER BY key LIMIT 1;
  IF FOUND THEN
    PERFORM refuse(jsonb_build_object('reason', 'cap_reached', 'key', passed.key, 'used', passed.used::text));
  END IF;
END $$;

CREATE FUNCTION forbid_change() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
  RAISE EXCEPTION '% is append-only', TG_TABLE_NAME;
END $$;
