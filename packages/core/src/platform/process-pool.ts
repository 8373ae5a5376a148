/** Work that would hold up every tenant runs in other processes, one job at a time in each. */
import { type ChildProcess, fork, type Serializable } from 'node:child_process';
import { setPriority } from 'node:os';
import { MINUTE_MS } from './clock.ts';
import { SharedBudget } from './shared-budget.ts';

export interface PoolTerms {
  /** A file that calls `serveJobs`, without its ending, and the `import.meta.url` of a module beside it. */
  program: { name: string; beside: string };
  nodeOptions?: string[];
  /** `advanced` carries bytes. */
  serialization?: 'json' | 'advanced';
  /** How long a job waits for its turn, before `busy` is thrown. */
  patienceMs: number;
  busy(): Error;
  /** A process that takes this long over one job is ended. */
  stuckMs: number;
  /** How many processes stay when there is no work. */
  keptIdle: number;
}

export interface ProcessPool<Job, Result> {
  /** Has a process ready, so that the first job does not also wait for one to start. */
  prepare(): void;
  /** Does the job in the tenant's turn. */
  run(tenantId: string, job: Job): Promise<JobReply<Result>>;
}

/** `lost` says that the process ended, or was ended, before it had answered. */
export type JobReply<Result> = { result: Result } | { fault: string; lost?: true };

/** A tenant uses one at a time, so one with slow work always leaves the other free. */
const PROCESSES = 2;
const SPARE_IDLE_MS = MINUTE_MS;
/** The hub comes first. Much nicer than this, a process starves on a busy machine, and its tenants are refused. */
const NICENESS = 3;

/** It gets none of the hub's secrets or options, and never keeps the hub from ending. */
function startProcess({ program: { name, beside }, nodeOptions = [], serialization }: PoolTerms): ChildProcess {
  const fromSource = beside.endsWith('.ts');
  const file = new URL(`${name}.${fromSource ? 'ts' : 'js'}`, beside);
  const execArgv = [...nodeOptions, ...(fromSource ? ['--import', 'tsx'] : [])];
  const child = fork(file, { execArgv, serialization, cwd: new URL('.', file), env: {}, stdio: 'ignore' });
  child.unref();
  child.channel?.unref();
  try {
    if (child.pid) setPriority(child.pid, NICENESS);
  } catch {
    // The hub itself runs at a lower priority still, which the process has inherited.
  }
  return child;
}

function ask<Result>(child: ChildProcess, job: Serializable, stuckMs: number): Promise<JobReply<Result>> {
  return new Promise((resolve) => {
    const stuck = setTimeout(() => child.kill('SIGKILL'), stuckMs);
    const lost = (cause: unknown): void => end({ fault: `the process was lost (${String(cause)})`, lost: true });
    function end(reply: JobReply<Result>): void {
      clearTimeout(stuck);
      child.off('message', end).off('error', lost).off('exit', lost);
      resolve(reply);
    }
    child.on('message', end).on('error', lost).on('exit', lost).send(job);
  });
}

export function createProcessPool<Job extends object, Result>(terms: PoolTerms): ProcessPool<Job, Result> {
  const turns = new SharedBudget(PROCESSES);
  const idle: ChildProcess[] = [];
  let spareTimer: NodeJS.Timeout | undefined;

  function start(): ChildProcess {
    const child = startProcess(terms);
    const forget = (): unknown => idle.includes(child) && idle.splice(idle.indexOf(child), 1);
    return child.on('error', forget).once('exit', forget);
  }

  function endSpares(): void {
    while (idle.length > terms.keptIdle) idle.shift()?.disconnect();
  }

  return {
    prepare() {
      if (idle.length === 0) idle.push(start());
    },
    async run(tenantId, job) {
      if (!(await turns.take(tenantId, 1, terms.patienceMs))) throw terms.busy();
      try {
        const child = idle.pop() ?? start();
        const reply = await ask<Result>(child, job, terms.stuckMs);
        if ('fault' in reply) child.kill('SIGKILL');
        else idle.push(child);
        (spareTimer ??= setTimeout(endSpares, SPARE_IDLE_MS).unref()).refresh();
        return reply;
      } finally {
        turns.add(tenantId, -1);
      }
    },
  };
}

/** Makes this process one of a pool. It ends when the hub does. */
export function serveJobs(work: (job: never) => unknown): void {
  async function answer(job: never): Promise<void> {
    let reply: JobReply<unknown>;
    try {
      reply = { result: await work(job) };
    } catch (error) {
      reply = { fault: String(error) };
    }
    process.send?.(reply, undefined, undefined, () => {});
  }
  // A terminal signals the whole group, and the hub may need this process while it finishes its work.
  process.on('SIGINT', () => {}).on('SIGTERM', () => {});
  process.on('message', (job) => void answer(job as never));
}
