import { join } from 'node:path';
import { fileURLToPath, pathToFileURL } from 'node:url';
import { say } from '@a2a-hub/contracts/reasons';
import { HubError } from '../../platform/errors.ts';
import { type Hub, perHub } from '../../platform/hub.ts';
import type { Settings } from '../../platform/settings.ts';
import { folderStore } from './folder.ts';
import type { FileStore } from './store.ts';

export type StoreSettings = Pick<Settings, 'HUB_FILES_URL' | 'HUB_DATA_DIR' | 'HUB_FILE_MAX_BYTES'>;

/** Null for a hub that has neither the setting nor a data folder. */
export function storeUrl({ HUB_FILES_URL, HUB_DATA_DIR }: StoreSettings): URL | null {
  if (HUB_FILES_URL) return new URL(HUB_FILES_URL.replace(/(?<=[^/])\/+$/, ''));
  return HUB_DATA_DIR ? pathToFileURL(join(HUB_DATA_DIR, 'files')) : null;
}

/** Opening a store touches nothing. The S3 client is loaded only for a hub that uses it. */
export async function openStore(settings: StoreSettings): Promise<FileStore> {
  const url = storeUrl(settings);
  if (!url) throw new HubError('not_configured', say('files_not_set_up'));
  if (url.protocol === 'file:') return folderStore(fileURLToPath(url));
  return (await import('./s3.ts')).s3Store(url, settings.HUB_FILE_MAX_BYTES);
}

export const storeOf = perHub(async (hub) => {
  const store = await openStore(hub.settings);
  hub.onClose(() => store.close());
  return store;
});

const UNWRITABLE = new Set(['EACCES', 'EPERM', 'EROFS', 'ENOENT', 'ENOTDIR', 'NoSuchBucket']);

/** What a caller is told when the store fails. The cause, which may name a path, is for the operator's log. */
export function storeRefusal(hub: Hub, error: unknown): HubError {
  if (error instanceof HubError) return error;
  const { code, name, message } = error as NodeJS.ErrnoException;
  hub.log.error({ code: code ?? name, reason: message }, 'the store of files failed; check HUB_FILES_URL');
  if (UNWRITABLE.has(code ?? name)) return new HubError('not_configured', say('files_not_set_up'));
  return new HubError('provider_unavailable', say('file_store_away'), { retry_after_seconds: 5 });
}
