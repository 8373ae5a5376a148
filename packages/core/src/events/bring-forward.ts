import type { Transaction } from '../platform/database.ts';
import { rowsJson } from '../platform/json.ts';
import { turnOf } from '../platform/unpaid.ts';
import type { JobRef } from './outbox.ts';

/** Makes each job run by that time. One that is due sooner stays so, and a run of requests cannot keep putting it off. */
export async function bringJobsForward(tx: Transaction, given: JobRef[], dueAt: Date): Promise<void> {
  if (given.length === 0) return;
  const jobs = given.map((job) => ({ ...job, tenant_id: job.tenant_id && turnOf(job.tenant_id) }));
  await tx.$executeRaw`
    INSERT INTO outbox (kind, subject_id, tenant_id, due_at)
    SELECT DISTINCT kind, subject_id, tenant_id, ${dueAt}::timestamptz
    FROM jsonb_to_recordset(${rowsJson(jobs)}::jsonb) AS job(kind text, subject_id text, tenant_id text) ORDER BY 1, 2
    ON CONFLICT (kind, subject_id) DO UPDATE SET due_at = least(outbox.due_at, excluded.due_at), revision = DEFAULT`;
}
