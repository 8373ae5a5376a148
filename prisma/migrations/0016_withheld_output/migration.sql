ALTER TABLE agent_versions ADD COLUMN partial_output boolean NOT NULL DEFAULT true;
ALTER TABLE attempts ADD COLUMN withholds_output boolean;
