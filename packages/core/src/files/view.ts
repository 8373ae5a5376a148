import type { HubFile } from '@a2a-hub/contracts/files';
import type { File as FileRow } from '../platform/generated/client.ts';
import type { Hub } from '../platform/hub.ts';
import { addressOf, filePath } from '../platform/signed-addresses.ts';

export function fileView(hub: Hub, row: FileRow): HubFile {
  return {
    file_id: row.id,
    filename: row.filename,
    media_type: row.media_type,
    size: Number(row.size),
    sha256: row.sha256!,
    url: addressOf(hub, filePath(row.id)),
    created_at: row.created_at.toISOString(),
    expires_at: row.expires_at?.toISOString() ?? null,
  };
}
