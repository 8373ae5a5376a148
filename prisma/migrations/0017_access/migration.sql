ALTER TABLE tenants ADD suspension_reason text, ADD past_suspensions jsonb NOT NULL DEFAULT '[]';
UPDATE tenants SET suspension_reason = (
  SELECT details ->> 'reason' FROM audit_records
  WHERE subject_id = tenants.id AND action = 'tenant.suspended' ORDER BY id DESC LIMIT 1)
WHERE suspended_at IS NOT NULL;
-- The timers of a tenant that is suspended already pause too.
INSERT INTO outbox (kind, subject_id, due_at)
SELECT 'tenant.retime', id, suspended_at FROM tenants WHERE suspended_at IS NOT NULL;

ALTER TABLE invitations ADD created_by text;
UPDATE invitations SET created_by = (
  SELECT actor FROM audit_records WHERE subject_id = invitations.id AND action = 'invitation.created' LIMIT 1);
-- An invitation ends with its maker's right to invite.
DELETE FROM invitations i WHERE CASE split_part(created_by, ':', 1)
  WHEN 'user' THEN NOT EXISTS (
    SELECT FROM memberships WHERE tenant_id = i.tenant_id AND user_id = split_part(i.created_by, ':', 2) AND role = 'owner')
  WHEN 'key' THEN NOT EXISTS (
    SELECT FROM api_keys WHERE id = split_part(i.created_by, ':', 2) AND revoked_at IS NULL AND scopes && '{*,admin}')
END;

ALTER TABLE webhooks ADD test_failed boolean NOT NULL DEFAULT false;

ALTER TABLE settlements ADD locked_out text;
