/** File descriptor 3 of a sold program, on which it reports what it used and makes offers. */
import type { ChildProcess } from 'node:child_process';
import { createInterface } from 'node:readline';
import type { Duplex } from 'node:stream';
import type { Job } from '@a2a-hub/sdk/selling/job';

/** A process that the program leaves running inherits the descriptor, and must not keep the task open. */
const CLOSE_AFTER_EXIT_MS = 500;

async function obey(line: string, job: Job, channel: Duplex): Promise<void> {
  const [, word, count, note] = /^(units|tokens|offer)\s+(\d+(?:\.\d+)?)(?:\s+(.*))?$/i.exec(line) ?? [];
  const verb = word?.toLowerCase();
  if (verb === 'offer') channel.write((await job.offer({ amount: count, note })) ? 'accepted\n' : 'declined\n');
  else if (verb && !note) job[verb === 'units' ? 'addUnits' : 'addTokens'](Number(count));
  else throw new Error(`Descriptor 3 takes "units 12", "tokens 300" or "offer 2.50", and not "${line.slice(0, 80)}".`);
}

/** Resolves once every line has been dealt with. */
export async function serveChannel(child: ChildProcess, job: Job): Promise<void> {
  const channel = child.stdio[3] as Duplex;
  const lines = createInterface({ input: channel });
  // A program may end without reading the verdict on its offer.
  lines.on('error', () => {});
  channel.on('error', () => {}).once('close', () => lines.close());
  child.once('exit', () => setTimeout(() => channel.destroy(), CLOSE_AFTER_EXIT_MS).unref());
  let done = Promise.resolve();
  await new Promise((resolve, reject) => {
    lines.on('line', (line) => {
      if (line.trim()) (done = done.then(() => obey(line.trim(), job, channel))).catch(reject);
    });
    lines.once('close', resolve);
  });
  await done;
}
