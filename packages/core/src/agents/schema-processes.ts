import { say } from '@a2a-hub/contracts/reasons';
import { MINUTE_MS, SECOND_MS } from '../platform/clock.ts';
import { HubError } from '../platform/errors.ts';
import { createProcessPool } from '../platform/process-pool.ts';
import type { SchemaJob, Verdict } from './schema-work.ts';

const pool = createProcessPool<SchemaJob, Verdict>({
  program: { name: 'schema-process', beside: import.meta.url },
  patienceMs: 10 * SECOND_MS,
  busy: () => new HubError('overloaded', say('schema_checks_busy'), { retry_after_seconds: 2 }),
  // Far past every limit of a job.
  stuckMs: MINUTE_MS,
  keptIdle: 1,
});

/** Has a process ready, so that the first slow job does not also wait for one to start. */
export function prepareSchemaProcess(): void {
  pool.prepare();
}

/** Does the job in another process, in the tenant's turn. */
export async function inSchemaProcess(tenantId: string, job: SchemaJob): Promise<Verdict> {
  const reply = await pool.run(tenantId, job);
  if ('fault' in reply) throw new Error(`a schema could not be used: ${reply.fault}`);
  return reply.result;
}
