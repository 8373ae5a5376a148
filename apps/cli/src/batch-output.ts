import { createWriteStream } from 'node:fs';
import { rename, rm } from 'node:fs/promises';
import { pipeline } from 'node:stream/promises';
import { isPendingApproval } from '@a2a-hub/contracts/approvals';
import type { Batch } from '@a2a-hub/contracts/batches';
import type { HubClient } from '@a2a-hub/sdk/client';
import { HubError } from '@a2a-hub/sdk/errors';
import type { Command } from 'commander';
import { EXIT, stopSignal, UsageError } from './exit.ts';
import { wantsJson } from './options.ts';
import { oneLine, printJson } from './output.ts';

const BAR_WIDTH = 24;

export function countsOf({ total, completed, failed, skipped }: Batch): string {
  const others = [failed > 0 && `${failed} failed`, skipped > 0 && `${skipped} skipped`].filter(Boolean);
  return [`${completed} of ${total} completed`, ...others].join(', ');
}

function waitsFor(batch: Batch): string {
  const { batch_id, approval, needs_input } = batch;
  if (isPendingApproval(batch)) {
    return `Waiting for approval of ${approval!.amount} ${approval!.currency}: in the console, or with \`a2a-hub approvals approve ${approval!.task_id}\` and another key.`;
  }
  return needs_input > 0
    ? `Some rows wait for you. See \`a2a-hub tasks list --batch ${batch_id} --status input_required,auth_required\`.`
    : '';
}

/** A terminal gets one line that is drawn anew, and a log gets a line for each tenth. */
function progressPrinter(): (batch: Batch) => void {
  let [lastTenth, lastNote] = [-1, ''];
  return (batch) => {
    const share = (batch.completed + batch.failed + batch.skipped) / batch.total;
    const bar = `[${'#'.repeat(Math.floor(share * BAR_WIDTH)).padEnd(BAR_WIDTH, '-')}] ${countsOf(batch)}`;
    const [tenth, note] = [Math.floor(share * 10), waitsFor(batch)];
    if (process.stderr.isTTY) process.stderr.write('\r\x1b[K');
    if (note && note !== lastNote) console.error(note);
    if (process.stderr.isTTY) process.stderr.write(batch.status === 'ended' ? `${bar}\n` : bar);
    else if (tenth !== lastTenth) console.error(bar);
    [lastTenth, lastNote] = [tenth, note];
  };
}

export function cannotWrite(file: string, error: unknown): UsageError {
  return new UsageError(`Cannot write ${file} (${(error as NodeJS.ErrnoException).code}).`);
}

/** CSV for a name that ends in .csv, and else JSON Lines. A file appears only once it is whole. */
export async function saveResults(hub: HubClient, batchId: string, out = '-'): Promise<void> {
  const bytes = hub.batches.download(batchId, { format: /\.csv$/i.test(out) ? 'csv' : 'jsonl' });
  if (out === '-') return pipeline(bytes, process.stdout, { end: false });
  const draft = `${out}.part`;
  try {
    await pipeline(bytes, createWriteStream(draft));
    await rename(draft, out);
  } catch (error) {
    await rm(draft, { force: true });
    throw error instanceof HubError ? error : cannotWrite(out, error);
  }
}

/** Shows progress until the batch ends, and saves its results. `resume` says how to go on after Ctrl-C. */
export async function watchBatch(
  command: Command,
  hub: HubClient,
  batchId: string,
  out: string | undefined,
  resume: string,
): Promise<void> {
  const signal = stopSignal();
  const batch = await hub.batches.follow(batchId, { signal, onProgress: progressPrinter() }).catch((error: unknown) => {
    if (!signal.aborted) throw error;
    console.error(`\nThe batch goes on. ${resume}, or stop it with \`a2a-hub batches cancel ${batchId}\`.`);
    return process.exit(EXIT.interrupted);
  });
  await saveResults(hub, batchId, out);
  if (wantsJson(command) && (out ?? '-') !== '-') printJson(batch);
  const { spent, held, budget, awaiting_acceptance } = await hub.projects.get(batch.project_id);
  console.error(`The project has spent ${spent} ${budget.currency}, and holds ${held} ${budget.currency}.`);
  if (awaiting_acceptance > 0) console.error(`Run \`a2a-hub projects accept ${batch.project_id}\` to pay now.`);
  if (batch.completed === batch.total) return;
  console.error(
    oneLine(
      `${batch.error?.message ?? ''} Run \`a2a-hub batches retry ${batchId}\` for the rows that did not complete.`,
    ),
  );
  process.exitCode = EXIT.failed;
}
