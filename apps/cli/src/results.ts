/** Prints or saves what a task gave. */
import { once } from 'node:events';
import { accessSync, constants, createWriteStream, existsSync, statSync } from 'node:fs';
import { mkdir, writeFile } from 'node:fs/promises';
import { dirname, join, parse } from 'node:path';
import { pipeline } from 'node:stream/promises';
import { fromParts, toParts } from '@a2a-hub/contracts/content';
import { type FilePart, filesIn, readFileAddress } from '@a2a-hub/contracts/file-parts';
import type { Task } from '@a2a-hub/contracts/tasks';
import type { HubClient } from '@a2a-hub/sdk/client';
import { UsageError } from './exit.ts';
import { asText, inert, oneLine } from './output.ts';

/** An address outside the hub is printed, and never fetched. */
function isAtHand({ raw, url = '' }: FilePart): boolean {
  return raw !== undefined || readFileAddress(url) !== null;
}

export function isFolder(path: string): boolean {
  return /[/\\]$/.test(path) || statSync(path, { throwIfNoEntry: false })?.isDirectory() === true;
}

/** Refuses a place that cannot be written, before any money is spent. */
export function requireWritable(out: string): void {
  try {
    accessSync(existsSync(out) ? out : dirname(out), constants.W_OK);
  } catch (error) {
    throw new UsageError(`Cannot write ${out} (${(error as NodeJS.ErrnoException).code}).`);
  }
}

/** Someone else chose the name, so it cannot leave the folder, hide, pass for an option or replace a file. */
export function freePathIn(folder: string, filename = ''): string {
  const last = filename.split(/[/\\]/).at(-1)!;
  const { name, ext } = parse(last.replace(/[\p{Cc}\p{Cf}<>:"|?*]/gu, '_').replace(/^[\s.-]+/, '') || 'file');
  const stem = Array.from(name).slice(0, 50).join('');
  for (let copy = 1; ; copy++) {
    const path = join(folder, `${stem}${copy > 1 ? `-${copy}` : ''}${ext.slice(0, 12)}`);
    if (!existsSync(path)) return path;
  }
}

export async function writeToStandardOutput(hub: HubClient, file: FilePart): Promise<void> {
  for await (const piece of hub.files.stream(file))
    if (!process.stdout.write(piece as Buffer)) await once(process.stdout, 'drain');
}

export async function saveFile(hub: HubClient, file: FilePart, path: string): Promise<void> {
  // A device or a pipe is written to, and not replaced.
  if (statSync(path, { throwIfNoEntry: false })?.isFile() === false)
    await pipeline(hub.files.stream(file), createWriteStream(path));
  else await hub.files.save(file, path);
  console.error(oneLine(`Saved ${path}`));
}

async function nameOf(hub: HubClient, { filename, url = '' }: FilePart): Promise<string | undefined> {
  const fileId = filename === undefined && readFileAddress(url)?.fileId;
  return fileId ? (await hub.files.get(fileId)).filename : filename;
}

/** Saves the output's files, and returns what else it holds. An output with no file is itself saved. */
export async function saveOutput(hub: HubClient, { task_id, output }: Task, out: string): Promise<unknown> {
  const files = filesIn(output).filter(isAtHand);
  // Several files need a folder, which cannot take the place of a file.
  const folder = isFolder(out) ? out : files.length <= 1 ? null : existsSync(out) ? dirname(out) : out;
  if (folder) await mkdir(folder, { recursive: true });
  if (files.length === 0) {
    const path = folder ? freePathIn(folder, `${task_id}.${typeof output === 'string' ? 'txt' : 'json'}`) : out;
    await writeFile(path, asText(output));
    console.error(oneLine(`Saved ${path}`));
    return undefined;
  }
  for (const file of files) await saveFile(hub, file, folder ? freePathIn(folder, await nameOf(hub, file)) : out);
  const rest = toParts(output).filter((part) => !isAtHand(part));
  return rest.length > 0 ? fromParts(rest) : undefined;
}

/** For a person: a file is one line, and not its base64. */
export function outputText(output: unknown): string {
  const parts = toParts(output);
  if (!parts.some(isAtHand)) return asText(output);
  const line = ({ filename = 'A file', mediaType }: FilePart): string =>
    oneLine(`${filename}${mediaType ? ` (${mediaType})` : ''}`);
  return parts.map((part) => (isAtHand(part) ? line(part) : asText(fromParts([part])))).join('\n');
}

/** An output that is one file goes to a pipe as its bytes. */
export async function printOutput(hub: HubClient, { task_id }: Task, output: unknown): Promise<void> {
  const { isTTY } = process.stdout;
  const parts = toParts(output);
  if (!isTTY && parts.length === 1 && isAtHand(parts[0]!)) return writeToStandardOutput(hub, parts[0]!);
  console.log((isTTY ? inert(outputText(output)) : asText(output)).replace(/\n$/, ''));
  if (parts.some(isAtHand)) console.error(`Run \`a2a-hub tasks show ${task_id} --out .\` to save its files.`);
}
