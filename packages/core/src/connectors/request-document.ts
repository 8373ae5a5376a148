import { say } from '@a2a-hub/contracts/reasons';
import { type CallAuth, hasCredentials } from '../agents/index.ts';
import { invalidField } from '../platform/errors.ts';
import { call, CallFailure, type Reply } from '../platform/http.ts';
import type { Hub } from '../platform/hub.ts';
import { AgentFault } from './agent-fault.ts';
import { authHeaders } from './credentials.ts';

/** A kind of document that describes an agent. `field` is the one in which its owner gives its URL. */
export interface DocumentKind {
  field: string;
  headers: Record<string, string>;
  timeoutMs: number;
  maxBytes: number;
}

/** The owner's credentials go along only when the document is refused without them. */
export async function requestDocument(
  hub: Hub,
  kind: DocumentKind,
  url: string,
  auth: CallAuth,
  etag: string | null,
): Promise<Reply> {
  const { field, timeoutMs, maxBytes } = kind;
  const headers = { ...kind.headers, ...(etag && { 'if-none-match': etag }) };
  const options = { timeoutMs, maxBytes, followRedirects: true, ownerId: auth.ownerId };
  try {
    const reply = await call(hub, url, { ...options, headers });
    if (!hasCredentials(auth) || ![401, 403].includes(reply.status)) return reply;
    return await call(hub, url, { ...options, headers: { ...headers, ...(await authHeaders(hub, auth)) } });
  } catch (error) {
    if (!(error instanceof CallFailure || error instanceof AgentFault)) throw error;
    const fault = error instanceof CallFailure ? error.kind : null;
    const code = fault === 'address_not_allowed' ? fault : fault === 'too_large' ? 'card_invalid' : 'card_unreachable';
    throw invalidField(field, say('card_unreadable', { url, cause: error }), code);
  }
}
