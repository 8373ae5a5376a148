ALTER TABLE agent_versions ADD COLUMN inline_files boolean NOT NULL DEFAULT false;

CREATE TABLE files (
  id          text COLLATE "C" PRIMARY KEY,
  tenant_id   text COLLATE "C" NOT NULL,
  counted_for text COLLATE "C" NOT NULL,
  uploader    text NOT NULL,
  project_id  text COLLATE "C",
  status      text NOT NULL CHECK (status IN ('uploading', 'stored', 'removed')),
  filename    text NOT NULL,
  media_type  text NOT NULL,
  size        bigint NOT NULL CHECK (size >= 0),
  sha256      text,
  created_at  timestamptz(3) NOT NULL,
  expires_at  timestamptz(3),
  deleted_at  timestamptz(3)
);
CREATE INDEX files_counted_for_id_idx ON files (counted_for, id);

CREATE TABLE task_files (
  file_id        text COLLATE "C" NOT NULL,
  requester_id   text COLLATE "C" NOT NULL,
  task_id        text COLLATE "C" NOT NULL,
  from_requester boolean NOT NULL,
  shown          boolean NOT NULL,
  PRIMARY KEY (file_id, requester_id, task_id, from_requester)
);
CREATE INDEX task_files_task_id_idx ON task_files (task_id);

CREATE TABLE file_usage (
  tenant_id text COLLATE "C" PRIMARY KEY,
  bytes     bigint NOT NULL,
  files     integer NOT NULL
);

CREATE UNLOGGED TABLE file_places (
  host       text NOT NULL,
  url        text NOT NULL,
  is_default boolean NOT NULL,
  used_until timestamptz(3) NOT NULL,
  PRIMARY KEY (host, url)
);

-- Keeps `file_usage` equal to the sums of `files`, whatever changes a row.
CREATE FUNCTION count_file() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
  INSERT INTO file_usage AS used
  SELECT tenant_id, sum(size * sign), sum(sign)
  FROM (VALUES (OLD.counted_for, OLD.size, OLD.status, -1), (NEW.counted_for, NEW.size, NEW.status, 1))
    AS moved (tenant_id, size, status, sign)
  WHERE status <> 'removed' GROUP BY tenant_id ORDER BY tenant_id
  ON CONFLICT (tenant_id) DO UPDATE SET bytes = used.bytes + excluded.bytes, files = used.files + excluded.files;
  RETURN NULL;
END $$;
CREATE TRIGGER count_file AFTER INSERT OR DELETE OR UPDATE OF counted_for, size, status ON files
FOR EACH ROW EXECUTE FUNCTION count_file();

-- Ties files to the tasks that hold them, which ends their expiry. The lock settles a race with a file's removal.
CREATE FUNCTION attach_files(links jsonb) RETURNS void LANGUAGE plpgsql AS $$
DECLARE
  wanted text[] := ARRAY(SELECT DISTINCT link ->> 'file_id' FROM jsonb_array_elements(links) AS link);
  stored text[] := ARRAY(SELECT id FROM files WHERE id = ANY (wanted) AND status = 'stored' ORDER BY id FOR NO KEY UPDATE);
BEGIN
  IF cardinality(stored) < cardinality(wanted) THEN
    PERFORM refuse(jsonb_build_object('reason', 'file_gone', 'key', (SELECT min(id) FROM unnest(wanted) AS id WHERE id <> ALL (stored))));
  END IF;
  UPDATE files SET expires_at = NULL WHERE id = ANY (wanted) AND expires_at IS NOT NULL;
  INSERT INTO task_files SELECT * FROM jsonb_populate_recordset(NULL::task_files, links)
  ON CONFLICT (file_id, requester_id, task_id, from_requester) DO UPDATE SET shown = true WHERE excluded.shown AND NOT task_files.shown;
END $$;
