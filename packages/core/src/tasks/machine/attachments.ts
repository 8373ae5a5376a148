/**
 * How a task's content holds a hub file. The stored address has the form of a web address, so that it passes an agent's
 * schema as a real one would. It leads nowhere, and each reader is shown a signed one in its place.
 */
import type { ArtifactChunk, MessageContent, Part } from '@a2a-hub/contracts/content';
import { mapAddresses, mapStrings } from '@a2a-hub/contracts/file-parts';
import type { Draft } from './draft.ts';
import type { ChunkRow } from './state.ts';

export interface AttachedFile {
  id: string;
  sha256: string;
  size: number;
}

const ORIGIN = 'https://files.a2a-hub.invalid/';
const PATH = /^(file_[\da-f]{32})\/([\da-f]{64})\/(\d+)$/;

export function storedAddress({ id, sha256, size }: AttachedFile): string {
  return `${ORIGIN}${id}/${sha256}/${size}`;
}

export function readStoredAddress(text: string): AttachedFile | null {
  const [, id, sha256, size] = (text.startsWith(ORIGIN) && PATH.exec(text.slice(ORIGIN.length))) || [];
  return id && sha256 ? { id, sha256, size: Number(size) } : null;
}

/** A quick test of JSON, which spares content without files any further work. */
export function mayHoldFiles(json: string): boolean {
  return json.includes(ORIGIN);
}

export function mapAttached(parts: Part[], replace: (file: AttachedFile) => string): Part[] {
  return mapAddresses(parts, (text) => {
    const file = readStoredAddress(text);
    return file ? replace(file) : text;
  });
}

/** Replaces the files in a stored message or chunk. */
export function mapAttachedIn<Row extends ChunkRow>(row: Row, replace: (file: AttachedFile) => string): Row {
  if (!mayHoldFiles(row.content)) return row;
  const content = JSON.parse(row.content) as MessageContent | ArtifactChunk;
  const holder = 'artifact' in content ? content.artifact : content;
  holder.parts = mapAttached(holder.parts, replace);
  return { ...row, content: JSON.stringify(content) };
}

/**
 * For a value that the hub puts in a part's data, where each stored address attaches its file. Text can spell such an
 * address too, so one that these stored parts do not hold gets a `#`, with which it names no file.
 */
export function withOnlyFilesOf(parts: Part[], value: unknown): unknown {
  const held = new Set<string>();
  mapAddresses(parts, (text) => {
    if (readStoredAddress(text)) held.add(text);
    return text;
  });
  return mapStrings(value, (text) => (readStoredAddress(text) && !held.has(text) ? `${text}#` : text));
}

/** The value as a receipt hashes it. */
export function withFileHashes(value: unknown): unknown {
  return mapStrings(value, (text) => {
    const file = readStoredAddress(text);
    return file ? `sha256:${file.sha256}` : text;
  });
}

export interface FileLink {
  file_id: string;
  requester_id: string;
  task_id: string;
  from_requester: boolean;
  shown: boolean;
}

/** A link for each file in the content that the draft adds. */
export function fileLinksOf({ task, messages, chunks }: Draft): FileLink[] {
  const links: Record<string, FileLink> = {};
  for (const row of [...messages, ...chunks]) {
    mapAttachedIn(row, ({ id }) => {
      const from_requester = 'role' in row && row.role === 'user';
      const key = `${id} ${from_requester}`;
      const shown = (row.seq > 0 && task.judging !== 'sealed') || links[key]?.shown === true;
      links[key] = { file_id: id, requester_id: task.requester_id, task_id: task.id, from_requester, shown };
      return id;
    });
  }
  return Object.values(links);
}
