import { readFile, stat } from 'node:fs/promises';
import { lookup } from 'mime-types';
import { type Settings, SetupError } from '../platform/settings.ts';

const MAX_BYTES = 2 ** 20;
const TYPES = new Set(['image/png', 'image/jpeg', 'image/webp', 'image/gif', 'image/svg+xml']);

export interface Logo {
  type: string;
  bytes: Buffer;
}

export function logoUrl({ HUB_LOGO_FILE, HUB_PUBLIC_URL }: Settings): string | undefined {
  return HUB_LOGO_FILE && `${HUB_PUBLIC_URL}/logo`;
}

/** The sites that show link previews draw no SVG. */
export function previewImageUrl(settings: Settings): string | undefined {
  return lookup(settings.HUB_LOGO_FILE ?? '') === 'image/svg+xml' ? undefined : logoUrl(settings);
}

export async function readLogo({ HUB_LOGO_FILE: file }: Settings): Promise<Logo | null> {
  if (!file) return null;
  try {
    const type = lookup(file) || '';
    if (!TYPES.has(type)) throw new Error('Name a PNG, JPEG, WebP, GIF or SVG file, with its usual extension.');
    const { size } = await stat(file);
    if (size === 0 || size > MAX_BYTES) throw new Error(`It has ${size} bytes. Use an image of at most 1 MiB.`);
    return { type, bytes: await readFile(file) };
  } catch (error) {
    throw new SetupError(`Cannot use HUB_LOGO_FILE: ${(error as Error).message}`);
  }
}
