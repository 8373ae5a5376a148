import { v7 as uuidV7 } from 'uuid';

/** A prefixed id. Ids sort by the time at which they were made. */
export function newId(prefix: string): string {
  return `${prefix}_${uuidV7().replaceAll('-', '')}`;
}
