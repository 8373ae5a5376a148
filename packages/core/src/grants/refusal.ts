import type { ErrorCode } from '@a2a-hub/contracts/errors';
import { type Said, saidOf } from '@a2a-hub/contracts/reasons';
import { HubError } from '../platform/errors.ts';

/** A problem document that is also an error of RFC 6749, which is what OAuth clients read. */
export function oauthError(error: string, detail: Said | string, code: ErrorCode = 'bad_request'): HubError {
  return new HubError(code, detail, { error, error_description: saidOf(detail).message });
}
