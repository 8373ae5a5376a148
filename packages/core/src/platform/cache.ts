import { LRUCache } from 'lru-cache';
import { type Hub, perHub } from './hub.ts';
import { canonicalJson } from './json.ts';

export interface SharedCache<Value> {
  /** Null when there is no such thing, which is not remembered. */
  get(hub: Hub, key: string): Promise<Value | null>;
  /** Call it after the commit that changed the value. Every process then reads it afresh. */
  forget(hub: Hub, key: string): Promise<void>;
}

/** How long a process can hold a stale value when the signal to forget it was lost. */
export const MAX_AGE_MS = 5000;
const MAX_ENTRIES = 10_000;
const MAX_CHARACTERS = 16_000_000;

/** A read-through cache that is invalidated across processes, and bounded in entries and size. Keys hold no spaces. */
export function sharedCache<Value>(
  name: string,
  load: (hub: Hub, key: string) => Promise<Value | null>,
): SharedCache<Value> {
  interface Entry {
    value: Promise<Value | null>;
    unsubscribe(): void;
  }
  const entriesOf = perHub(
    () =>
      new LRUCache<string, Entry>({
        max: MAX_ENTRIES,
        maxSize: MAX_CHARACTERS,
        ttl: MAX_AGE_MS,
        // Otherwise it sets a timer in each millisecond in which it is read.
        ttlResolution: 0,
        dispose: (entry) => entry.unsubscribe(),
      }),
  );
  return {
    get(hub, key) {
      const entries = entriesOf(hub);
      const known = entries.get(key);
      if (known) return known.value;
      const drop = (): void => void entries.delete(key);
      const value = load(hub, key);
      const entry = { value, unsubscribe: hub.bus.subscribe(`${name}:${key}`, drop) };
      entries.set(key, entry, { size: 1 });
      value.then((found) => {
        if (found === null) return drop();
        // The cache takes a new size only with a new value.
        if (entries.peek(key) === entry) {
          const size = canonicalJson(found).length;
          entries.set(key, { ...entry }, { size, noDisposeOnSet: true, noUpdateTTL: true });
        }
      }, drop);
      return value;
    },
    forget: (hub, key) => hub.bus.publish(`${name}:${key}`),
  };
}
