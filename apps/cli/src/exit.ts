import { needsRequester } from '@a2a-hub/contracts/tasks';
import { ApiError, ConnectionError, HubError, TaskError } from '@a2a-hub/sdk/errors';
import { choiceLines, oneLine, printJson } from './output.ts';

export const EXIT = { failed: 1, usage: 2, unreachable: 3, needsAnswer: 4, interrupted: 130 } as const;

/** A mistake in the command line or in a file that it names. The message is all that the user needs. */
export class UsageError extends Error {}

function adviceFor(error: Error): string {
  if (error instanceof ConnectionError && error.taskId) return `Then run: a2a-hub tasks watch ${error.taskId}`;
  if (error instanceof TaskError && error.task.offer?.status === 'open') {
    const { task_id, offer } = error.task;
    return `Run: a2a-hub tasks accept-offer ${task_id} ${offer.offer_id}, or tasks decline-offer ${task_id}`;
  }
  if (error instanceof TaskError && needsRequester(error.task.status)) {
    return `Run: a2a-hub tasks answer ${error.task.task_id} <answer>`;
  }
  return '';
}

/** The hub's advice names routes, for which there are commands here. */
function inCommands(advice: string): string {
  return advice
    .replace('Name one of `choices`', 'Name some with --tool or --operation, or list all with --all')
    .replace('See GET /agents/discover', 'Try `a2a-hub search`')
    .replace(/POST \/agents\/(\w+)\/subscriptions/, '`a2a-hub agents subscribe $1`');
}

function messageOf(error: Error): string {
  if (!(error instanceof ApiError)) return `${error.message} ${adviceFor(error)}`;
  if (error.status === 401) {
    return 'The key is missing, wrong or revoked. Run `a2a-hub login` with a current one, or set A2A_HUB_KEY.';
  }
  if (error.code === 'forbidden' && error.message.includes("operator's key")) {
    return `${error.message} Run \`a2a-hub login\` with it, and add --operator.`;
  }
  if (error.code === 'forbidden' && error.message.startsWith('Only a tenant')) {
    return 'Only a tenant may do this, and you are the operator. Run `a2a-hub tenants create <name> --login`.';
  }
  const wantsData = error.errors.some(
    ({ path, message }) => path === 'input' && /^Must be (?!string)\w+\./.test(message),
  );
  return inCommands(error.message) + (wantsData ? ' Give JSON with --data; `a2a-hub agents show` has the schema.' : '');
}

/** Prints one line for an expected failure, and returns the exit code. Only a bug shows its stack. */
export function reportFailure(error: unknown, asJson: boolean): number {
  if (!(error instanceof HubError || error instanceof UsageError)) {
    console.error(error);
    return EXIT.failed;
  }
  console.error(oneLine(messageOf(error)));
  if (!asJson && error instanceof ApiError && error.problem.choices) console.log(choiceLines(error.problem.choices));
  if (asJson && error instanceof ApiError) printJson(error.problem);
  if (asJson && error instanceof TaskError) printJson(error.task);
  if (error instanceof UsageError) return EXIT.usage;
  if (error instanceof ConnectionError) return EXIT.unreachable;
  return error instanceof TaskError && needsRequester(error.task.status) ? EXIT.needsAnswer : EXIT.failed;
}

/** Fires at the first request to stop. A second one, more than a second later, ends the process. */
export function stopSignal(): AbortSignal {
  const stop = new AbortController();
  let firstMs: number | undefined;
  for (const signal of ['SIGINT', 'SIGTERM', 'SIGHUP']) {
    process.on(signal, () => {
      firstMs ??= performance.now();
      // npm passes on the Ctrl-C that the terminal has already sent.
      if (performance.now() - firstMs > 1000) process.exit(EXIT.interrupted);
      stop.abort();
    });
  }
  return stop.signal;
}

export function untilAborted(signal: AbortSignal): Promise<void> {
  return new Promise((resolve) => (signal.aborted ? resolve() : signal.addEventListener('abort', () => resolve())));
}
