import { z } from 'zod';
import { Id, Timestamp } from './common.ts';
import { LIMITS } from './limits.ts';

export const HubFile = z
  .object({
    file_id: z.string(),
    filename: z.string(),
    media_type: z.string(),
    size: z.int().describe('In bytes.'),
    sha256: z.string().describe('Of its bytes, in hex.'),
    url: z.string().describe('Gives the bytes to a caller with a credential, and attaches the file in a part.'),
    created_at: Timestamp,
    expires_at: Timestamp.nullable().describe('When it is removed, unless it is attached to a task by then.'),
  })
  .meta({ id: 'File' });
export type HubFile = z.infer<typeof HubFile>;

export const FileParams = z.object({ file_id: Id });

export const UploadQuery = z.object({
  filename: z.string().trim().max(LIMITS.filenameCharacters).optional().describe('The name to save it under.'),
});

/** The query of an address that needs no credential. */
export const AddressSignature = z.object({
  sha256: z.string().max(64).optional().describe('In a signed address.'),
  expires: z.string().max(20).optional().describe('In a signed address.'),
  signature: z.string().max(100).optional().describe('In a signed address.'),
});
export type AddressSignature = z.infer<typeof AddressSignature>;
