ALTER TABLE api_keys ADD COLUMN client jsonb;

CREATE TABLE oauth_clients (
  id text PRIMARY KEY,
  name text,
  redirect_uris text[],
  secret_hash text,
  expires_at timestamptz(3)
);
CREATE INDEX oauth_clients_expires_at_idx ON oauth_clients (expires_at);

CREATE TABLE oauth_requests (
  token_hash text PRIMARY KEY,
  request jsonb NOT NULL,
  expires_at timestamptz(3) NOT NULL
);
CREATE INDEX oauth_requests_expires_at_idx ON oauth_requests (expires_at);

CREATE TABLE oauth_grants (
  key_id text PRIMARY KEY,
  client_id text NOT NULL,
  redirect_uri text NOT NULL,
  code_challenge text NOT NULL,
  resource text NOT NULL,
  generation integer NOT NULL,
  expires_at timestamptz(3) NOT NULL
);
CREATE INDEX oauth_grants_expires_at_idx ON oauth_grants (expires_at);
