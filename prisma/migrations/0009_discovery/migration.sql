-- Everything here is derived from agents and their standings. To rebuild it, empty these tables and insert every
-- agent's id into search_backlog.
CREATE TABLE search_backlog (
  id       bigserial PRIMARY KEY,
  agent_id text COLLATE "C" NOT NULL
) WITH (autovacuum_vacuum_scale_factor = 0, autovacuum_vacuum_threshold = 1000);

CREATE TABLE search_documents (
  id              serial PRIMARY KEY,
  agent_id        text COLLATE "C" NOT NULL,
  source          text NOT NULL,
  shelves         text[],
  terms           text NOT NULL,
  tags            text[],
  pricing         jsonb NOT NULL,
  price           numeric(32, 12) NOT NULL,
  reputation      double precision NOT NULL,
  max_concurrency integer
);
CREATE UNIQUE INDEX search_documents_agent_id_key ON search_documents (agent_id);

CREATE TABLE search_readers (
  tenant_id text COLLATE "C" NOT NULL,
  shelf     text COLLATE "C" NOT NULL,
  PRIMARY KEY (tenant_id, shelf)
);
CREATE INDEX search_readers_shelf_idx ON search_readers (shelf);

CREATE TABLE search_postings (
  shelf       text COLLATE "C" NOT NULL,
  term        text COLLATE "C" NOT NULL,
  weight      smallint NOT NULL,
  document_id integer NOT NULL,
  PRIMARY KEY (shelf, term, weight, document_id)
);

CREATE TABLE search_tags (
  document_id integer NOT NULL,
  shelf       text COLLATE "C" NOT NULL,
  tag         text COLLATE "C" NOT NULL,
  reputation  double precision NOT NULL,
  price       numeric(32, 12) NOT NULL,
  PRIMARY KEY (shelf, tag, document_id)
);
CREATE INDEX search_tags_document_id_idx ON search_tags (document_id);
CREATE INDEX search_tags_shelf_tag_reputation_document_id_idx ON search_tags (shelf, tag, reputation, document_id);
CREATE INDEX search_tags_shelf_tag_price_document_id_idx ON search_tags (shelf, tag, price, document_id);

CREATE TABLE search_counts (
  shelf  text COLLATE "C" NOT NULL,
  key    text COLLATE "C" NOT NULL,
  agents integer NOT NULL,
  weight bigint NOT NULL,
  PRIMARY KEY (shelf, key)
) WITH (fillfactor = 70);

CREATE TABLE search_embeddings (
  document_id integer PRIMARY KEY,
  text        text NOT NULL,
  model       text COLLATE "C" NOT NULL DEFAULT '',
  vector      real[],
  signs       bit varying
);
CREATE INDEX search_embeddings_model_idx ON search_embeddings (model);

-- A crash empties it, which only ends the searches that were being paged.
CREATE UNLOGGED TABLE search_results (
  id         text COLLATE "C" PRIMARY KEY,
  content    text NOT NULL,
  expires_at timestamptz(3) NOT NULL
);
CREATE INDEX search_results_expires_at_idx ON search_results (expires_at);

CREATE FUNCTION queue_for_search() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
  INSERT INTO search_backlog (agent_id) VALUES (to_jsonb(coalesce(NEW, OLD)) ->> TG_ARGV[0]);
  RETURN NULL;
END $$;

CREATE TRIGGER agents_enter_search AFTER INSERT OR DELETE ON agents
  FOR EACH ROW EXECUTE FUNCTION queue_for_search('id');
CREATE TRIGGER agents_change_in_search AFTER UPDATE ON agents FOR EACH ROW
  WHEN ((OLD.name, OLD.version_id, OLD.status, OLD.visibility, OLD.shared_with)
    IS DISTINCT FROM (NEW.name, NEW.version_id, NEW.status, NEW.visibility, NEW.shared_with))
  EXECUTE FUNCTION queue_for_search('id');
CREATE TRIGGER standings_enter_search AFTER INSERT ON agent_standings
  FOR EACH ROW EXECUTE FUNCTION queue_for_search('agent_id');
CREATE TRIGGER standings_change_in_search AFTER UPDATE ON agent_standings FOR EACH ROW
  WHEN (OLD.reputation <> NEW.reputation) EXECUTE FUNCTION queue_for_search('agent_id');
