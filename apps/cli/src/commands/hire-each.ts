/** `hire --each`: a batch from a file, which the same command picks up again after an interruption. */
import { createHash, randomUUID } from 'node:crypto';
import { createReadStream, statSync } from 'node:fs';
import { readFile, rm, writeFile } from 'node:fs/promises';
import { resolve } from 'node:path';
import { createInterface } from 'node:readline/promises';
import { pipeline } from 'node:stream/promises';
import type { BatchRequest } from '@a2a-hub/sdk/projects';
import type { HubClient } from '@a2a-hub/sdk/client';
import { ApiError } from '@a2a-hub/sdk/errors';
import type { Command } from 'commander';
import { z } from 'zod';
import { cannotWrite, watchBatch } from '../batch-output.ts';
import { EXIT, UsageError } from '../exit.ts';
import { cannotRead } from '../files.ts';
import { positiveInteger, show } from '../options.ts';
import { oneLine } from '../output.ts';

export interface EachFlags {
  each?: string;
  concurrency?: number;
  project?: string;
  yes?: boolean;
  out?: string;
  idempotencyKey?: string;
  wait: boolean;
}

export function withEachOptions(command: Command): Command {
  return command
    .option('--project <id>', "pay from this project's budget")
    .option('--each <file>', 'send a task for each row of a CSV or JSON Lines file; --out takes the results')
    .option('--concurrency <count>', 'with --each: the most tasks at once (default: 32)', positiveInteger)
    .option('--yes', 'with --each: start without asking');
}

/** Saved before the batch is asked for, so that asking again cannot start a second one. */
const Bookmark = z.object({
  fingerprint: z.string(),
  key: z.string(),
  project_id: z.string(),
  /** The parts of the request that a second run would not work out the same. */
  fixed: z.object({ file_id: z.string(), agent_id: z.string(), type: z.string(), deadline: z.string() }).partial(),
  batch_id: z.string().optional(),
});
type Bookmark = z.infer<typeof Bookmark>;

type Terms = Omit<BatchRequest, 'inputs' | 'file_id'>;
type Target = Pick<Terms, 'agent_id' | 'type'>;

export interface Hiring {
  hub: HubClient;
  /** As it was typed. */
  target: string;
  terms: Terms;
  withTarget<Result>(call: (target: Target) => Promise<Result>): Promise<Result>;
}

async function fingerprintOf({ hub, target, terms }: Hiring, { each, project }: EachFlags): Promise<string> {
  const { deadline: _deadline, credentials: _credentials, ...lasting } = terms;
  const hash = createHash('sha256').update(JSON.stringify([hub.url, target, project, lasting]));
  await pipeline(createReadStream(each!), hash).catch((error: unknown) => {
    throw cannotRead(each!, error);
  });
  return (hash.read() as Buffer).toString('hex');
}

async function readBookmark(file: string, fingerprint: string): Promise<Bookmark | undefined> {
  const text = await readFile(file, 'utf8').catch(() => undefined);
  if (text === undefined) return undefined;
  const saved = await Promise.resolve(text)
    .then((json) => Bookmark.parse(JSON.parse(json)))
    .catch(() => undefined);
  if (saved?.fingerprint === fingerprint) return saved;
  const earlier = saved?.batch_id ? `the batch ${saved.batch_id}` : 'an earlier batch';
  throw new UsageError(
    `${file} belongs to ${earlier}, with other rows or terms. Delete it to start anew, or give another --out.`,
  );
}

async function saveBookmark(file: string, bookmark: Bookmark): Promise<void> {
  await writeFile(file, JSON.stringify(bookmark)).catch((error: unknown) => {
    throw cannotWrite(file, error);
  });
}

async function confirm(): Promise<void> {
  const prompt = createInterface({ input: process.stdin, output: process.stderr });
  prompt.on('SIGINT', () => process.exit(EXIT.interrupted));
  const answer = await prompt.question('Start? [y/N] ').finally(() => prompt.close());
  if (!/^\s*y(es)?\s*$/i.test(answer)) throw new UsageError('Nothing was sent.');
}

function nameBadRows(file: string, error: unknown): never {
  if (!(error instanceof ApiError) || error.code !== 'input_invalid') throw error;
  for (const { message } of error.errors) console.error(oneLine(`${file}: ${message}`));
  throw new UsageError('Nothing was sent. Mend the file, and run the command again.');
}

/** Uploads and checks the rows, and says what they can cost. Without a project, it makes one with that budget. */
async function prepare(hiring: Hiring, flags: EachFlags, fingerprint: string): Promise<Bookmark> {
  const { hub, terms } = hiring;
  const { file_id, filename } = await hub.files.upload(flags.each!);
  const named = flags.project ?? (await hub.me()).key?.project_id;
  const { target, total, max_cost } = await hiring
    .withTarget(async (to) => ({
      target: to,
      ...(await hub.batches.quote({ ...terms, ...to, file_id, project_id: named })),
    }))
    .catch((error: unknown) => nameBadRows(flags.each!, error));
  console.error(`${total} ${total === 1 ? 'row' : 'rows'} can cost at most ${max_cost.amount} ${max_cost.currency}.`);
  if (process.stdin.isTTY && !flags.yes) await confirm();
  const project_id = named ?? (await hub.projects.create({ name: filename.slice(0, 60), budget: max_cost })).project_id;
  return { fingerprint, key: randomUUID(), project_id, fixed: { ...target, file_id, deadline: terms.deadline } };
}

export async function hireEach(command: Command, given: Hiring, flags: EachFlags): Promise<void> {
  const { each, out, concurrency } = flags;
  if (flags.idempotencyKey)
    throw new UsageError('--each needs no --idempotency-key: the same command resumes its batch.');
  if (out !== undefined && statSync(out, { throwIfNoEntry: false })?.isDirectory())
    throw new UsageError('With --each, --out is a file.');
  if (each === '-') throw new UsageError('--each needs a file, so that it can resume.');
  if (out !== undefined && resolve(out) === resolve(each!))
    throw new UsageError('--out would replace the rows. Give another file.');
  const hiring = { ...given, terms: { ...given.terms, concurrency } };
  const { hub, terms } = hiring;
  const file = `${out === undefined || out === '-' ? each : out}.resume`;
  const fingerprint = await fingerprintOf(hiring, flags);
  const saved = await readBookmark(file, fingerprint);
  const bookmark = saved ?? (await prepare(hiring, flags, fingerprint));
  if (!bookmark.batch_id) {
    await saveBookmark(file, bookmark);
    const request = { ...terms, ...bookmark.fixed };
    const batch = await hub.batches
      .create(bookmark.project_id, request, { idempotencyKey: bookmark.key })
      .catch(async (error: unknown) => {
        // After a refusal of the first try there is nothing to resume. A later try may be refused although the first was not.
        if (!saved && error instanceof ApiError && error.status < 500) await rm(file);
        throw error;
      });
    bookmark.batch_id = batch.batch_id;
    await saveBookmark(file, bookmark);
  }
  const { batch_id, project_id } = bookmark;
  console.error(`${saved ? 'Resuming' : 'Started'} ${batch_id} in ${project_id}.`);
  if (!flags.wait) return show(command, await hub.batches.get(batch_id), batch_id);
  await watchBatch(command, hub, batch_id, out, 'Run the same command to pick it up');
  await rm(file, { force: true });
}
