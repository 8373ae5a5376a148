-- A listing has a vector for each of its passages. One that was embedded as a whole is embedded again.
ALTER TABLE search_embeddings ADD COLUMN passages bytea;
UPDATE search_embeddings SET model = '', vector = NULL, signs = NULL WHERE model <> '';

-- Without pgvector a search scans the signs, which this index holds apart from the much larger vectors.
DROP INDEX search_embeddings_model_idx;
CREATE INDEX search_embeddings_model_document_id_signs_idx ON search_embeddings (model, document_id, signs);
