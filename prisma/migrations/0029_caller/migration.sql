ALTER TABLE agent_versions
  ADD COLUMN forward_headers text[] DEFAULT '{}',
  ADD COLUMN auto_match boolean NOT NULL DEFAULT true;

-- `credentials` is encrypted, and null once the task has ended.
ALTER TABLE tasks ADD COLUMN on_behalf_of text, ADD COLUMN credentials text;
CALL define_update_tasks();

-- Matching filters on a proven domain, so the search index follows it.
CREATE TRIGGER proofs_change_in_search AFTER UPDATE ON agents FOR EACH ROW
  WHEN (OLD.verified_domain IS DISTINCT FROM NEW.verified_domain) EXECUTE FUNCTION queue_for_search('id');
INSERT INTO search_backlog (agent_id) SELECT id FROM agents WHERE verified_domain IS NOT NULL;
