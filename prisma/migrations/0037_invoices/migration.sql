ALTER TABLE tenants ADD billing_profile jsonb, ADD allowance_micros bigint, ADD allowance_currency text,
  ADD allowance_month timestamptz(3);

-- A month that is reopened loses this progress with its closing, and is gone through again.
ALTER TABLE closings ADD invoiced_tenant_id uuid, ADD invoiced_currency text COLLATE "C", ADD invoiced_at timestamptz(3);

-- prisma/models/books.prisma explains the columns.
CREATE TABLE invoices (
  id                text COLLATE "C" PRIMARY KEY,
  kind              text NOT NULL,
  sequence          integer NOT NULL DEFAULT 0,
  role              text NOT NULL,
  tenant_id         text COLLATE "C" NOT NULL,
  currency          text COLLATE "C" NOT NULL,
  month             timestamptz(3) NOT NULL,
  total_micros      bigint NOT NULL,
  fee_micros        bigint NOT NULL,
  top_up_fee_micros bigint NOT NULL,
  corrects_id       text COLLATE "C",
  refund_id         text COLLATE "C",
  heading           jsonb NOT NULL,
  lines             jsonb NOT NULL,
  issued_at         timestamptz(3) NOT NULL
);
CREATE UNIQUE INDEX invoices_kind_sequence_key ON invoices (kind, sequence);
CREATE UNIQUE INDEX invoices_refund_id_role_key ON invoices (refund_id, role);
CREATE INDEX invoices_tenant_id_month_id_idx ON invoices (tenant_id, month, id);
CREATE INDEX invoices_month_id_idx ON invoices (month, id);

CREATE FUNCTION lock_invoices() RETURNS void LANGUAGE sql AS 'SELECT pg_advisory_xact_lock(72707337)';

-- A number is taken from the rows themselves, so a commit that fails leaves no gap, as a sequence would.
CREATE FUNCTION number_invoice() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
  PERFORM lock_invoices();
  NEW.sequence := 1 + coalesce((SELECT max(sequence) FROM invoices WHERE kind = NEW.kind), 0);
  RETURN NEW;
END $$;
CREATE TRIGGER invoices_are_numbered BEFORE INSERT ON invoices FOR EACH ROW EXECUTE FUNCTION number_invoice();
CREATE TRIGGER invoices_are_final BEFORE UPDATE OR DELETE OR TRUNCATE ON invoices
  FOR EACH STATEMENT EXECUTE FUNCTION forbid_change();
