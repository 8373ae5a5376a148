/** What an MCP tool says, in A2A's parts. */
import type { Part } from '@a2a-hub/contracts/content';
import { LIMITS } from '@a2a-hub/contracts/limits';

type Resource = { uri: string; mimeType?: string | undefined } & ({ text: string } | { blob: string });

type Block =
  | { type: 'text'; text: string }
  | { type: 'image' | 'audio'; data: string; mimeType: string }
  | { type: 'resource'; resource: Resource }
  | { type: 'resource_link'; uri: string; name: string; mimeType?: string | undefined };

export interface ToolResult {
  content?: Block[];
  structuredContent?: unknown;
}

interface Progress {
  progress: number;
  total?: number | undefined;
  message?: string | undefined;
}

/** After this many notes, one a second is passed on. The last bound leaves a task room for its other events. */
const NOTES = { atOnce: 100, intervalMs: 1000, atMost: LIMITS.eventsPerTask / 2 };

function partOf(block: Block): Part {
  if (block.type === 'text') return { text: block.text };
  if ('data' in block) return { raw: block.data, mediaType: block.mimeType };
  if (block.type === 'resource_link') return { url: block.uri, filename: block.name, mediaType: block.mimeType };
  const { resource } = block;
  const filename = resource.uri.split(/[?#]/, 1)[0]!.split('/').at(-1) || undefined;
  const content = 'text' in resource ? { text: resource.text } : { raw: resource.blob };
  return { ...content, filename, mediaType: resource.mimeType };
}

/** The output is the structured content, or else all the content. Files that come beside structured content are kept apart. */
export function readToolResult({ content = [], structuredContent }: ToolResult): { output: Part[]; beside: Part[] } {
  if (structuredContent === undefined) {
    return { output: content.length > 0 ? content.map(partOf) : [{ data: null }], beside: [] };
  }
  return { output: [{ data: structuredContent }], beside: content.filter(({ type }) => type !== 'text').map(partOf) };
}

/** What a tool said of its own error. */
export function errorWords({ content = [], structuredContent }: ToolResult): string {
  const words = content.flatMap((block) => (block.type === 'text' ? block.text : [])).join('\n');
  return words || (JSON.stringify(structuredContent) ?? '');
}

/** A listener for one call's progress, which passes it on as notes. */
export function progressNotes(note: (text: string) => void): (progress: Progress) => void {
  let count = 0;
  let lastMs = 0;
  return ({ progress, total, message }) => {
    const nowMs = performance.now();
    if (count >= NOTES.atMost || (count >= NOTES.atOnce && nowMs - lastMs < NOTES.intervalMs)) return;
    count++;
    lastMs = nowMs;
    const text = message?.trim() || (total === undefined ? `${progress}` : `${progress}/${total}`);
    note(text.slice(0, LIMITS.noteCharacters).toWellFormed().replaceAll('\0', ''));
  };
}
