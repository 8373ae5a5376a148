CREATE TABLE tenants (
  id           text COLLATE "C" PRIMARY KEY,
  name         text NOT NULL,
  suspended_at timestamptz(3),
  created_at   timestamptz(3) NOT NULL
);
