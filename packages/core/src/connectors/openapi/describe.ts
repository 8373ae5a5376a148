/** Documents are fetched here, through the address guard, and read in a process that reaches nothing itself. */
import type { AgentAuth } from '@a2a-hub/contracts/agents';
import { LIMITS } from '@a2a-hub/contracts/limits';
import { type Said, say } from '@a2a-hub/contracts/reasons';
import { MINUTE_MS, SECOND_MS } from '../../platform/clock.ts';
import { HubError, invalidField } from '../../platform/errors.ts';
import { headerOf, type Reply } from '../../platform/http.ts';
import type { Hub } from '../../platform/hub.ts';
import { createProcessPool } from '../../platform/process-pool.ts';
import { SharedBudget } from '../../platform/shared-budget.ts';
import { turnOf } from '../../platform/unpaid.ts';
import { type DocumentKind, requestDocument } from '../request-document.ts';
import type { Offering, ToolPlace, Wish } from '../tool-offering.ts';
import type { Reading, ReadingJob } from './reader/read.ts';

const OPENAPI: DocumentKind = {
  field: 'openapi_url',
  headers: { accept: 'application/json, application/yaml, */*;q=0.8' },
  timeoutMs: 30 * SECOND_MS,
  maxBytes: LIMITS.openapiBytes,
};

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
async function readOperations(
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

function bodyOf(reply: Reply, url: string): Buffer {
  if (reply.status === 200) return reply.body;
  const code = reply.status === 401 || reply.status === 403 ? 'openapi_needs_credentials' : 'url_answered';
  throw invalidField(OPENAPI.field, say(code, { url, http: reply.status }), 'card_unreachable');
}

export async function describeOperations(
  hub: Hub,
  place: ToolPlace,
  wish: Wish,
  knownEtag: string | null,
): Promise<Offering | null> {
  const { url, auth, tenantId } = place;
  const request = (address: string, signIn: AgentAuth, etag: string | null): Promise<Reply> =>
    requestDocument(hub, OPENAPI, address, { ...signIn, ownerId: tenantId }, etag);
  const reply = await request(url, auth, knownEtag);
  if (reply.status === 304 && knownEtag) return null;
  const document = { url: reply.url.href.split('#', 1)[0]!, body: bodyOf(reply, url) };
  const keyHeader = auth.type === 'api_key' && auth.header ? [auth.header] : [];
  const terms = { wish, ownHeaders: [...place.forwarded, ...keyHeader, ...Object.keys(auth.headers ?? {})] };
  const { standsAlone, ...offering } = await readOperations(turnOf(tenantId), document, terms, async (other) => {
    const isOwn = URL.parse(other)?.origin === new URL(url).origin;
    return bodyOf(await request(other, isOwn ? auth : { type: 'none' }, null), other);
  });
  // An ETag says nothing of the other documents.
  return { ...offering, etag: (standsAlone && headerOf(reply, 'etag')) || null };
}
