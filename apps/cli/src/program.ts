import { isUtf8 } from 'node:buffer';
import { type ChildProcess, type ChildProcessByStdio, spawn } from 'node:child_process';
import { once } from 'node:events';
import { access, constants } from 'node:fs/promises';
import { delimiter, join, sep } from 'node:path';
import { Readable, type Writable } from 'node:stream';
import { toParts } from '@a2a-hub/contracts/content';
import { INEXACT_NUMBER, inexactNumbers } from '@a2a-hub/contracts/exact-numbers';
import { readFileAddress } from '@a2a-hub/contracts/file-parts';
import type { Handler, Job } from '@a2a-hub/sdk/selling/job';
import { INLINE_CHARACTERS } from './attachments.ts';
import { UsageError } from './exit.ts';
import { Printed, TooMuch } from './printed.ts';
import { serveChannel } from './program-channel.ts';

const KILL_AFTER_MS = 2000;
/** With a process group of its own, a program and its children end together, and Ctrl-C lets them finish. */
const HAS_GROUPS = process.platform !== 'win32';

/** Refuses a program that cannot run, before it is listed and fails its first task. */
export async function requireProgram(program: string): Promise<void> {
  const folders = program.includes('/') || program.includes(sep) ? [''] : (process.env['PATH'] ?? '').split(delimiter);
  const files = folders.flatMap((folder) =>
    (HAS_GROUPS ? [''] : ['', '.exe']).map((end) => join(folder, program + end)),
  );
  await Promise.any(files.map((file) => access(file, constants.X_OK))).catch(() => {
    throw new UsageError(`Cannot run "${program}". Give a program and its arguments, unquoted: a2a-hub sell -- wc -w`);
  });
}

/** This process's variables, without the keys to the hub. */
export function programEnvironment(): Record<string, string> {
  const { A2A_HUB_KEY: _key, HUB_OPERATOR_KEY: _operatorKey, ...env } = process.env;
  return env as Record<string, string>;
}

/** Text as it is, an attached file as its bytes, and other data as JSON. An address outside the hub stays text. */
async function* bytesOf({ input, filesIn }: Job): AsyncGenerator<Buffer> {
  for (const [index, part] of toParts(input).entries()) {
    const { text, raw, url, data } = part;
    if (index > 0) yield Buffer.from('\n');
    if (raw !== undefined || readFileAddress(url ?? '')) yield* filesIn({ parts: [part] })[0]!.stream();
    else yield Buffer.from(text ?? url ?? JSON.stringify(data));
  }
}

/** What does not fit in the delivery itself is uploaded as a file. */
async function outputOf(printed: Printed, asJson: boolean | undefined, { fail, upload }: Job): Promise<unknown> {
  const bytes = printed.inMemory();
  const isText = bytes && isUtf8(bytes) && !bytes.includes(0);
  if (bytes && !isText && (bytes.length * 4) / 3 <= INLINE_CHARACTERS) {
    return { parts: [{ raw: bytes.toString('base64'), mediaType: 'application/octet-stream' }] };
  }
  const text = isText ? bytes.toString().replace(/\r?\n$/, '') : undefined;
  if (text === undefined || (!asJson && Buffer.byteLength(JSON.stringify(text)) > INLINE_CHARACTERS)) {
    return upload(bytes ?? printed.path(), { filename: asJson ? 'output.json' : 'output' });
  }
  if (!asJson) return text;
  let output: unknown;
  try {
    output = JSON.parse(text);
  } catch {
    return fail('The program did not print JSON.');
  }
  const inexact = inexactNumbers(text).next().value;
  return inexact ? fail(`${['output', ...inexact.path].join('.')}: ${INEXACT_NUMBER}`) : output;
}

function signalProgram(child: ChildProcess, signal: NodeJS.Signals): void {
  try {
    if (HAS_GROUPS && child.pid) process.kill(-child.pid, signal);
    else child.kill(signal);
  } catch {
    // It has ended already.
  }
}

async function runProgram(program: string, args: string[], job: Job, printed: Printed): Promise<void> {
  const child = spawn(program, args, {
    env: {
      ...programEnvironment(),
      A2A_TASK_ID: job.task_id,
      A2A_CALLER: job.caller,
      A2A_CREDENTIALS: JSON.stringify(job.credentials),
      A2A_REDO_REASON: job.redo?.reason ?? '',
      A2A_MAX_USAGE: Number.isFinite(job.remaining()) ? String(job.remaining()) : '',
    },
    stdio: ['pipe', 'pipe', 'inherit', 'pipe'],
    detached: HAS_GROUPS,
  }) as ChildProcessByStdio<Writable, Readable, null>;
  let killing: NodeJS.Timeout | undefined;
  function stop(): void {
    signalProgram(child, 'SIGTERM');
    killing ??= setTimeout(signalProgram, KILL_AFTER_MS, child, 'SIGKILL');
  }
  job.signal.addEventListener('abort', stop);
  // A program may end without reading its input. But one whose input breaks off must not take that for its end.
  const input = Readable.from(bytesOf(job), { objectMode: false });
  let fault: unknown;
  function breakOff(error: unknown): void {
    fault ??= error;
    stop();
  }
  input.on('error', breakOff).pipe(child.stdin.on('error', () => {}));
  const heard = Promise.all([printed.take(child.stdout), serveChannel(child, job)].map((end) => end.catch(breakOff)));
  const [code, signal] = await once(child, 'close').finally(async () => {
    input.destroy();
    await heard;
    job.signal.removeEventListener('abort', stop);
    clearTimeout(killing);
  });
  if (fault instanceof TooMuch) job.fail(fault.message);
  if (fault) throw fault as Error;
  if (code !== 0)
    job.fail(code === null ? `The program was ended by ${signal}.` : `The program exited with status ${code}.`);
}

/** Runs the program once for each task, with no shell. What it writes to standard error stays with the seller. */
export function programHandler(
  program: string,
  args: string[],
  { jsonOutput, maxBytes, log }: { jsonOutput?: boolean; maxBytes: number; log: (line: string) => void },
): Handler {
  return async (job) => {
    log(`${job.task_id} started`);
    const printed = new Printed(maxBytes);
    try {
      await runProgram(program, args, job, printed);
      const output = await outputOf(printed, jsonOutput, job);
      log(`${job.task_id} finished`);
      return output;
    } catch (error) {
      log(`${job.task_id} stopped: ${((job.signal.reason ?? error) as Error).message}`);
      throw error;
    } finally {
      await printed.discard();
    }
  };
}
