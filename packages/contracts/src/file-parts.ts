/** How files appear in a task's content. */
import { type Part, toParts } from './content.ts';

const HUB_ADDRESS =
  /^https?:\/\/[^/?#\s]+\/a2a\/v1\/files\/(file_[\da-f]{32})\/content(?:\?(?:sha256=([\da-f]{64}))?\S*)?$/;

/** What the address of a file on any hub says. Only a signed one has the hash. */
export function readFileAddress(text: string): { fileId: string; sha256: string | undefined } | null {
  const [, fileId, sha256] = HUB_ADDRESS.exec(text) ?? [];
  return fileId ? { fileId, sha256 } : null;
}

/** Replaces the strings in a JSON value. What has no changed string in it stays the same object. */
export function mapStrings(value: unknown, replace: (text: string) => string): unknown {
  if (typeof value === 'string') return replace(value);
  if (typeof value !== 'object' || value === null) return value;
  const members = value as Record<string, unknown>;
  let copy: Record<string, unknown> | undefined;
  for (const key of Array.isArray(value) ? value.keys() : Object.keys(value)) {
    const mapped = mapStrings(members[key], replace);
    if (Object.is(mapped, members[key])) continue;
    copy ??= (Array.isArray(value) ? [...value] : { ...members }) as typeof members;
    copy[key] = mapped;
  }
  return copy ?? value;
}

/** Replaces whatever may be a file's address: a part's `url`, and each string in its `data`. Text stays text. */
export function mapAddresses(parts: Part[], replace: (text: string) => string): Part[] {
  const mapped = parts.map((part) => {
    const body = part.url === undefined ? 'data' : 'url';
    const value = mapStrings(part[body], replace);
    return Object.is(value, part[body]) ? part : { ...part, [body]: value };
  });
  return mapped.every((part, index) => part === parts[index]) ? parts : mapped;
}

/** A file in a task: its address as `url`, or its bytes in base64 as `raw`. */
export type FilePart = Pick<Part, 'url' | 'raw' | 'filename' | 'mediaType'>;

/** The files in a task's `input` or `output`: its file parts, and the hub files that its data names. */
export function filesIn(content: unknown): FilePart[] {
  return toParts(content).flatMap((part) => {
    if (part.url !== undefined || part.raw !== undefined) return part;
    const named: FilePart[] = [];
    mapStrings(part.data, (text) => {
      if (readFileAddress(text)) named.push({ url: text });
      return text;
    });
    return named;
  });
}

const UNITS = ['bytes', 'KiB', 'MiB', 'GiB', 'TiB'];

/** Such as `1.5 MiB`. */
export function sizeText(bytes: number): string {
  const power = UNITS.findLastIndex((_unit, index) => index === 0 || bytes >= 1024 ** index);
  return `${Number((bytes / 1024 ** power).toFixed(1))} ${UNITS[power]}`;
}
