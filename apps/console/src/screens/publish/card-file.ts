import { LIMITS } from '@a2a-hub/contracts/limits';

/** Indentation and UTF-16 make a file larger than the card in it, whose size the hub checks. */
export const MAX_FILE_BYTES = 8 * LIMITS.cardBytes;

/** The text of a card as editors save it: UTF-8, UTF-16 with its mark, or the GBK of Chinese Windows. */
export function decodeCard(bytes: Uint8Array): string {
  const mark = (bytes[0] ?? 0) * 256 + (bytes[1] ?? 0);
  if (mark === 0xfffe || mark === 0xfeff)
    return new TextDecoder(mark === 0xfffe ? 'utf-16le' : 'utf-16be').decode(bytes);
  try {
    return new TextDecoder('utf-8', { fatal: true }).decode(bytes);
  } catch {
    return new TextDecoder('gb18030').decode(bytes);
  }
}
