import { isUtf8 } from 'node:buffer';
import { type ChildProcess, spawn } from 'node:child_process';
import { once } from 'node:events';
import { access, constants } from 'node:fs/promises';
import { delimiter, join, sep } from 'node:path';
import { toParts } from '@a2a-hub/contracts/content';
import { INEXACT_NUMBER, inexactNumbers } from '@a2a-hub/contracts/exact-numbers';
import { LIMITS } from '@a2a-hub/contracts/limits';
import type { Handler, Job } from '@a2a-hub/sdk/selling/job';
import { UsageError } from './exit.ts';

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

/** Text as it is, an attached file as its bytes, and other data as JSON. */
function bytesOf(input: unknown): Buffer {
  const pieces = toParts(input).flatMap(({ text, raw, url, data }, index) => [
    Buffer.from(index > 0 ? '\n' : ''),
    raw === undefined ? Buffer.from(text ?? url ?? JSON.stringify(data)) : Buffer.from(raw, 'base64'),
  ]);
  return Buffer.concat(pieces);
}

function outputOf(printed: Buffer, asJson: boolean | undefined, { fail }: Job): unknown {
  if (!isUtf8(printed)) return { parts: [{ raw: printed.toString('base64'), mediaType: 'application/octet-stream' }] };
  const text = printed.toString().replace(/\r?\n$/, '');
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

async function runProgram(program: string, args: string[], job: Job): Promise<Buffer> {
  const child = spawn(program, args, {
    env: {
      ...programEnvironment(),
      A2A_TASK_ID: job.task_id,
      A2A_CALLER: job.caller,
      A2A_CREDENTIALS: JSON.stringify(job.credentials),
    },
    stdio: ['pipe', 'pipe', 'inherit'],
    detached: HAS_GROUPS,
  });
  let killing: NodeJS.Timeout | undefined;
  function stop(): void {
    signalProgram(child, 'SIGTERM');
    killing ??= setTimeout(signalProgram, KILL_AFTER_MS, child, 'SIGKILL');
  }
  job.signal.addEventListener('abort', stop);
  // A program may end without reading its input.
  child.stdin.on('error', () => {}).end(bytesOf(job.input));
  const pieces: Buffer[] = [];
  let bytes = 0;
  child.stdout.on('data', (piece: Buffer) => {
    bytes += piece.length;
    if (bytes <= LIMITS.bodyBytes) pieces.push(piece);
    else if (!killing) stop();
  });
  const [code, signal] = await once(child, 'close').finally(() => {
    job.signal.removeEventListener('abort', stop);
    clearTimeout(killing);
  });
  if (bytes > LIMITS.bodyBytes) job.fail(`The program printed more than ${LIMITS.bodyBytes / 2 ** 20} MiB.`);
  if (code !== 0)
    job.fail(code === null ? `The program was ended by ${signal}.` : `The program exited with status ${code}.`);
  return Buffer.concat(pieces);
}

/** Runs the program once for each task, with no shell. What it writes to standard error stays with the seller. */
export function programHandler(
  program: string,
  args: string[],
  { jsonOutput, log }: { jsonOutput?: boolean; log: (line: string) => void },
): Handler {
  return async (job) => {
    log(`${job.task_id} started`);
    try {
      const output = outputOf(await runProgram(program, args, job), jsonOutput, job);
      log(`${job.task_id} finished`);
      return output;
    } catch (error) {
      log(`${job.task_id} stopped: ${((job.signal.reason ?? error) as Error).message}`);
      throw error;
    }
  };
}
