ALTER TABLE tenants ADD contact_email text, ADD contact_confirmed boolean NOT NULL DEFAULT false, ADD contact_language text;

CREATE INDEX users_email_idx ON users (email);
CREATE INDEX invitations_email_idx ON invitations (email);

CREATE TABLE mails (
  id         text COLLATE "C" PRIMARY KEY,
  party      text NOT NULL,
  reader_key text COLLATE "C" NOT NULL,
  letter     text NOT NULL,
  expires_at timestamptz(3) NOT NULL
);

CREATE TABLE mail_readers (
  key      text COLLATE "C" PRIMARY KEY,
  language text,
  muted    text[] DEFAULT '{}'
);

CREATE TABLE notices (
  owner_id text COLLATE "C" NOT NULL,
  key      text COLLATE "C" NOT NULL,
  kind     text NOT NULL,
  told_at  timestamptz(3) NOT NULL,
  ended    boolean NOT NULL DEFAULT false,
  PRIMARY KEY (owner_id, key)
);
