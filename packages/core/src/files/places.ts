/** Finds out whether all running processes keep files in one place. A file that only some of them can read is never taken. */
import { hostname } from 'node:os';
import { setTimeout as sleep } from 'node:timers/promises';
import { later, SECOND_MS } from '../platform/clock.ts';
import type { FilePlace } from '../platform/generated/client.ts';
import type { Hub } from '../platform/hub.ts';
import { storeUrl } from './stores/open.ts';

const RENEW_MS = 10 * SECOND_MS;

export const UNSHARED_WARNING =
  'Uploads are refused, because another process of this hub keeps its files elsewhere. Give them all the same HUB_FILES_URL.';

function ownPlace({ settings }: Hub): Omit<FilePlace, 'used_until'> {
  return { host: hostname(), url: storeUrl(settings)?.href ?? '', is_default: !settings.HUB_FILES_URL };
}

/** A folder that the operator names is taken to be shared. The default one is shared only within a machine. */
export async function isStoreShared(hub: Hub): Promise<boolean> {
  const own = ownPlace(hub);
  const places = await hub.db.filePlace.findMany({ where: { used_until: { gt: hub.clock.now() } } });
  return places.every(
    ({ host, url, is_default }) => url === own.url && (host === own.host || !(is_default || own.is_default)),
  );
}

/** Tells the other processes where this one keeps files, until the hub closes. False when one of them differs. */
export async function announceStore(hub: Hub): Promise<boolean> {
  const { host, url, is_default } = ownPlace(hub);
  async function announce(): Promise<boolean> {
    await hub.db.$executeRaw`
      WITH lapsed AS (DELETE FROM file_places WHERE used_until < ${hub.clock.now()} AND (host, url) <> (${host}, ${url}))
      INSERT INTO file_places VALUES (${host}, ${url}, ${is_default}, ${later(hub.clock.now(), 3 * RENEW_MS)})
      ON CONFLICT (host, url) DO UPDATE SET is_default = excluded.is_default, used_until = excluded.used_until`;
    return isStoreShared(hub);
  }
  let wasShared = await announce();
  async function renew(): Promise<void> {
    const isShared = await announce();
    if (wasShared && !isShared) hub.log.warn(UNSHARED_WARNING);
    wasShared = isShared;
  }
  // The database's own troubles are reported elsewhere.
  const timer = setInterval(() => void renew().catch(() => {}), RENEW_MS);
  hub.onClose(async () => {
    clearInterval(timer);
    const leaving = hub.db.filePlace.deleteMany({ where: { host, url } }).catch(() => {});
    await Promise.race([leaving, sleep(SECOND_MS, undefined, { ref: false })]);
  });
  return wasShared;
}
