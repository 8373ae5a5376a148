import { LIMITS } from '@a2a-hub/contracts/limits';
import { extension, lookup } from 'mime-types';
import { HubError, invalidField } from '../platform/errors.ts';

const BYTES = 'application/octet-stream';
const MEDIA_TYPE = /^[\w!#$&^.+-]+\/[\w!#$&^.+-]+\s*(;[ -~]*)?$/;

export function isMediaType(text: string): boolean {
  return text.length <= LIMITS.filenameCharacters && MEDIA_TYPE.test(text);
}

/** A name for a file that was given none. */
export function nameFor(mediaType: string | undefined): string {
  return `file.${extension(mediaType ?? BYTES) || 'bin'}`;
}

/** Each of the two is made up from the other where it is missing. */
export function nameAndType(filename?: string, given = ''): { filename: string; media_type: string } {
  // This is what `curl --data-binary` says of anything.
  const stated = /^application\/x-www-form-urlencoded\b/i.test(given) ? '' : given.trim();
  if (/^multipart\/form-data\b/i.test(stated)) {
    const detail =
      'Send the bytes themselves as the body, and not a form. With curl, use --data-binary or -T in place of -F.';
    throw new HubError('unsupported_media_type', detail);
  }
  if (stated && !isMediaType(stated)) throw invalidField('Content-Type', 'Give a media type, such as application/pdf.');
  const media_type = stated || (filename?.includes('.') && lookup(filename)) || BYTES;
  return { filename: filename || nameFor(media_type), media_type };
}
