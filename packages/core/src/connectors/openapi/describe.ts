/** Documents are fetched here, through the address guard, and read in a process that reaches nothing itself. */
import { LIMITS } from '@a2a-hub/contracts/limits';
import { type Said, say } from '@a2a-hub/contracts/reasons';
import { MINUTE_MS, SECOND_MS } from '../../platform/clock.ts';
import { HubError, invalidField } from '../../platform/errors.ts';
import { createProcessPool } from '../../platform/process-pool.ts';
import { SharedBudget } from '../../platform/shared-budget.ts';
import type { Offering } from '../tool-offering.ts';
import type { Reading, ReadingJob } from './reader/read.ts';

const OTHER_DOCUMENTS = 200;
/** How many documents may lead to one another in a row. */
const STEPS = 10;
const FETCHES_AT_ONCE = 4;
const FETCHING_MS = 2 * MINUTE_MS;

function busy(): HubError {
  return new HubError('overloaded', say('openapi_busy'), { retry_after_seconds: 5 });
}

const readers = createProcessPool<ReadingJob, Reading>({
  program: { name: 'openapi-process', beside: import.meta.url },
  nodeOptions: ['--max-old-space-size=768'],
  serialization: 'advanced',
  patienceMs: MINUTE_MS,
  busy,
  stuckMs: 45 * SECOND_MS,
  keptIdle: 0,
});

/** The documents that wait to be read. */
const memory = new SharedBudget(8 * LIMITS.openapiBytes);

/** `fetchOther` gets the document that a `$ref` names. Only those that the wished operations need are asked for. */
export async function describeOperations(
  tenantId: string,
  { url, body }: { url: string; body: Buffer },
  terms: Pick<ReadingJob, 'wish' | 'ownHeaders'>,
  fetchOther: (url: string) => Promise<Buffer>,
): Promise<Offering & { standsAlone: boolean }> {
  const refuse = (cause: Said): HubError =>
    invalidField('openapi_url', say('openapi_unusable', { url, cause }), 'card_invalid');
  const documents = new Map<string, Uint8Array>();
  const endMs = performance.now() + FETCHING_MS;
  let heldBytes = 0;
  function keep(address: string, bytes: Buffer): void {
    if (heldBytes + bytes.length > LIMITS.openapiBytes) {
      throw refuse(say('openapi_too_large', { mib: LIMITS.openapiBytes / 2 ** 20 }));
    }
    if (!memory.fits(tenantId, bytes.length)) throw busy();
    memory.add(tenantId, bytes.length);
    heldBytes += bytes.length;
    documents.set(address, bytes);
  }
  try {
    keep(url, body);
    for (let step = 0; ; step++) {
      const reply = await readers.run(tenantId, { url, documents, ...terms });
      if ('fault' in reply) {
        throw reply.lost
          ? refuse(say('openapi_too_complex'))
          : new Error(`a document could not be read: ${reply.fault}`);
      }
      const { result } = reply;
      if ('refusal' in result) throw refuse(result.refusal);
      if (!('missing' in result)) return { ...result, standsAlone: documents.size === 1 };
      if (step === STEPS || documents.size + result.missing.length > OTHER_DOCUMENTS + 1) {
        throw refuse(say('openapi_too_many_files', { limit: OTHER_DOCUMENTS, steps: STEPS }));
      }
      while (result.missing.length > 0) {
        if (performance.now() > endMs) throw refuse(say('openapi_too_complex'));
        const addresses = result.missing.splice(0, FETCHES_AT_ONCE);
        const bodies = await Promise.all(addresses.map(fetchOther));
        addresses.forEach((address, index) => keep(address, bodies[index]!));
      }
    }
  } finally {
    memory.add(tenantId, -heldBytes);
  }
}
