import { fromParts, type Message, textOf } from '@a2a-hub/contracts/content';
import { LIMITS } from '@a2a-hub/contracts/limits';
import { type OfferVerdict, verdictIn } from '@a2a-hub/contracts/offers';
import type { Assignment, Claim } from '@a2a-hub/contracts/pull';
import type { Usage } from '@a2a-hub/contracts/tasks';
import { type Connection, path, PATIENT_RETRIES } from '../connection.ts';
import { ApiError, isRefusal } from '../errors.ts';
import { deliverable, type JobFiles, jobFiles } from './job-files.ts';

/** An assignment, with who is calling. */
export type Hired = Assignment & Pick<Claim, 'caller' | 'credentials' | 'taken_before'>;

export interface OfferTerms {
  /** The total price of the task, in the listing's currency. */
  amount?: string | number;
  deadline?: string | Date;
  note?: string;
}

type AnsweredOffer = NonNullable<OfferVerdict['accepted_offer']>;

/** A task as its handler sees it. */
export interface Job<Input = unknown>
  extends Omit<Assignment, 'input' | 'callback'>, Pick<Claim, 'taken_before'>, JobFiles {
  /** The hub has checked it against the card's `input_schema`. */
  input: Input;
  /** Says who hired the agent. Give it to `verifyCaller` when the handler starts, since it lasts only minutes. */
  caller: string;
  /** What the requester gave for the card's `forward_headers`. An answer can add to them. */
  credentials: Record<string, string>;
  /** Fires when the task is canceled, passes its deadline or goes to another copy. */
  signal: AbortSignal;
  /** Tells the requester what is happening. */
  progress: (message: string) => Promise<void>;
  /** Streams the next piece of a text output. A handler that then returns nothing delivers all the pieces. */
  write: (text: string) => Promise<void>;
  /** Waits for the requester's answer. A question that was answered before a restart is not asked again. */
  ask: (question: string) => Promise<unknown>;
  /** Counts tokens toward a `per_token` charge. */
  addTokens: (tokens: number) => void;
  /** Counts units toward a `per_unit` charge. Their sum is rounded up. */
  addUnits: (units: number) => void;
  /** How many more units or tokens the task can pay for. It is `Infinity` where the price is fixed. */
  remaining: () => number;
  /**
   * Names a total price, a later deadline or both, and waits to hear whether the requester accepts. That updates
   * `max_payout` and `deadline`. A task that had no price ends if it is declined, and `signal` fires.
   */
  offer: (terms: OfferTerms) => Promise<boolean>;
  /** Adds a note to the delivery, for the requester who is to accept it. */
  note: (note: string) => void;
  /** Declines the task, with a reason that the requester reads. */
  reject: (reason: string) => never;
  /** Fails the task, with a reason that the requester reads. The text of any other error stays private. */
  fail: (reason: string) => never;
}

/** Returns the output, in which bytes become files. It can run again for the same task after a crash, and is paid once. */
export type Handler<Input = unknown> = (job: Job<Input>) => unknown;

/** In the form of an endpoint's `result`. */
export type Outcome =
  | { status: 'completed'; output: unknown; usage?: Usage; acceptance_request?: { note: string } }
  | { status: 'failed' | 'rejected'; message: string };

export interface AgentHooks {
  /** Hears of a handler's errors and of faults in reaching the hub. Defaults to `console.error`. */
  onError?: (error: unknown) => void;
}

class GivenUp extends Error {
  readonly status: 'failed' | 'rejected';

  constructor(status: GivenUp['status'], reason: string) {
    super(reason);
    this.status = status;
  }
}

/** `setTimeout` fires at once when given more. */
const LONGEST_TIMER_MS = 2 ** 31 - 1;

/** A sum of fractions can be off by a trace, which must not cost a whole unit. */
function roundedUp(units: number): number {
  return Math.ceil(Number(units.toFixed(6)));
}

function asNote(text: string): string {
  return text.trim().slice(0, LIMITS.noteCharacters).toWellFormed().replaceAll('\0', '');
}

export function offerIn(verdict: OfferVerdict | undefined): AnsweredOffer | undefined {
  return verdict?.accepted_offer ?? verdict?.declined_offer;
}

/** The hub no longer wants this copy's work: the task ended, or passed to another agent or copy. */
export function isTakenAway(error: unknown): boolean {
  return error instanceof ApiError && [401, 403, 404, 409].includes(error.status);
}

/** One run of a handler, and its reports to the hub, which arrive in the order they were made. */
export class Run {
  readonly assignment: Hired;
  readonly connection: Connection;
  /** Settles when the handler first speaks to the requester. */
  readonly spoke: Promise<void>;
  readonly #stop = new AbortController();
  readonly signal: AbortSignal = this.#stop.signal;
  readonly #onError: (error: unknown) => void;
  readonly #earlierAnswers: { question: string; answer: unknown; offer?: AnsweredOffer | undefined }[] = [];
  #answersHeard = 0;
  #markSpoken!: () => void;
  #reports: Promise<unknown> = Promise.resolve();
  #questions: Promise<unknown> = Promise.resolve();
  #takeAnswer: ((answer: unknown) => void) | undefined;

  constructor(hub: Connection, assignment: Hired, conversation: Message[], { onError }: AgentHooks) {
    this.assignment = assignment;
    this.connection = hub.withKey(assignment.callback.token);
    this.spoke = new Promise((resolve) => (this.#markSpoken = resolve));
    this.#onError = onError ?? console.error;
    this.catchUp(conversation);
  }

  /** Takes the answers that it has not heard yet. There are several when other copies had the task meanwhile. */
  catchUp(conversation: Message[]): void {
    const answers = conversation.flatMap(({ role, parts, metadata }, index) => {
      const before = conversation[index - 1];
      if (role !== 'user' || before?.role !== 'agent') return [];
      const offer = offerIn(verdictIn({ metadata }));
      return { question: textOf(before.parts), answer: offer ?? fromParts(parts), offer };
    });
    const news = answers.slice(this.#answersHeard);
    this.#answersHeard += news.length;
    if (this.isAsking && news.length > 0) this.receiveAnswer(news.shift()?.answer);
    this.#earlierAnswers.push(...news);
  }

  stop(reason: string): void {
    this.#stop.abort(new DOMException(reason, 'AbortError'));
  }

  get isAsking(): boolean {
    return this.#takeAnswer !== undefined;
  }

  receiveAnswer(answer: unknown): void {
    this.#takeAnswer?.(answer);
    this.#takeAnswer = undefined;
  }

  /** Never throws. A run that was stopped has no outcome. */
  async work(handler: Handler<never>): Promise<Outcome | undefined> {
    const { callback, input, ...terms } = this.assignment;
    const isTest = callback.url.includes('/test-tasks/');
    const delivery: Outcome = { status: 'completed', output: null };
    const written: string[] = [];
    const used = { tokens: 0, units: 0 };
    let deadline = this.#stopAt(terms.deadline);
    const offer = async (offered: OfferTerms): Promise<boolean> => {
      const answered = await this.#offer(offered);
      if (answered.status !== 'accepted') return false;
      if (answered.amount !== null) Object.assign(job, { max_payout: answered.max_payout, max_usage: undefined });
      if (answered.deadline !== null && answered.deadline > job.deadline) {
        clearTimeout(deadline);
        deadline = this.#stopAt((job.deadline = answered.deadline));
      }
      return true;
    };
    const job: Job<never> = {
      ...terms,
      input: input as never,
      ...jobFiles(this.connection, input, this.signal),
      signal: this.signal,
      progress: async (message) => {
        if (asNote(message)) await this.#tell({ message: asNote(message) });
      },
      write: async (text) => {
        written.push(text);
        if (text) await this.#tell({ partial_output: text });
      },
      ask: (question) => (this.#questions = this.#questions.then(() => this.#ask(asNote(question)))),
      addTokens: (tokens) => void (delivery.usage = { ...delivery.usage, tokens: (used.tokens += Math.ceil(tokens)) }),
      addUnits: (units) => void (delivery.usage = { ...delivery.usage, units: roundedUp((used.units += units)) }),
      remaining() {
        const { tokens = Infinity, units = Infinity } = job.max_usage ?? {};
        return Math.max(0, Math.min(tokens - used.tokens, units - used.units));
      },
      offer: (offered) => {
        const answered = this.#questions.then(() => offer(offered));
        this.#questions = answered.catch(() => {});
        return answered;
      },
      note: (note) => void (delivery.acceptance_request = { note: asNote(note) }),
      reject(reason) {
        throw new GivenUp('rejected', reason);
      },
      fail(reason) {
        throw new GivenUp('failed', reason);
      },
    };
    try {
      const output = await this.#unlessStopped((async () => deliverable(await handler(job), job, isTest))());
      delivery.output = output === undefined && written.length > 0 ? written.join('') : (output ?? null);
      // An output that is not JSON fails here, as an error of the handler.
      JSON.stringify(delivery.output);
      return delivery;
    } catch (error) {
      if (this.signal.aborted) return undefined;
      if (error instanceof GivenUp) return { status: error.status, message: asNote(error.message) || 'No reason.' };
      this.#onError(error);
      return { status: 'failed', message: 'The agent met an error of its own.' };
    } finally {
      clearTimeout(deadline);
    }
  }

  /** Never throws. An output that the hub refuses fails the task, so that the requester is refunded at once. */
  async deliver(outcome: Outcome): Promise<void> {
    try {
      const { status, ...body } = outcome;
      if (status === 'completed') await this.#post('complete', body);
      else await this.#post('fail', { ...body, rejected: status === 'rejected' });
    } catch (error) {
      if (this.signal.aborted) return;
      // The hub is there, and keeps the task open for as long as it cannot store the delivery.
      if (error instanceof ApiError && error.code === 'database_unavailable') return this.deliver(outcome);
      this.#onError(error);
      if (outcome.status !== 'completed' || !isRefusal(error) || error.status >= 429) return;
      await this.deliver({ status: 'failed', message: asNote(`The hub refused the output. ${error.message}`) });
    }
  }

  #stopAt(deadline: string): NodeJS.Timeout | undefined {
    const remainingMs = Date.parse(deadline) - Date.now();
    return remainingMs > LONGEST_TIMER_MS
      ? undefined
      : setTimeout(() => this.stop('The deadline passed.'), remainingMs);
  }

  #unlessStopped<Result>(work: Promise<Result>): Promise<Result> {
    return new Promise((resolve, reject) => {
      const stop = (): void => reject(this.signal.reason as Error);
      if (this.signal.aborted) stop();
      this.signal.addEventListener('abort', stop);
      void work.then(resolve, reject).finally(() => this.signal.removeEventListener('abort', stop));
    });
  }

  async #ask(question: string): Promise<unknown> {
    const known = this.#earlierAnswers.findIndex((earlier) => earlier.question === question);
    if (known >= 0) return this.#earlierAnswers.splice(known, 1)[0]?.answer;
    const answer = new Promise((resolve) => (this.#takeAnswer = resolve));
    await this.#post('progress', { message: question, input_required: true });
    return this.#unlessStopped(answer);
  }

  /** An offer of the same amount that was answered before a restart is not made again. On a trial every amount is 0. */
  async #offer({ amount: given, deadline, note }: OfferTerms): Promise<AnsweredOffer> {
    const amount = typeof given === 'number' ? given.toFixed(6) : given;
    const expected = this.assignment.trial && amount !== undefined ? 0 : Number(amount);
    const known = this.#earlierAnswers.findIndex(
      ({ offer }) => offer && Object.is(Number(offer.amount ?? NaN), expected),
    );
    if (known >= 0) return this.#earlierAnswers.splice(known, 1)[0]!.offer!;
    const answer = new Promise((resolve) => (this.#takeAnswer = resolve));
    await this.#post('offer', { amount, deadline, note: note && asNote(note) }).catch((error: unknown) => {
      this.#takeAnswer = undefined;
      throw error;
    });
    return this.#unlessStopped(answer as Promise<AnsweredOffer>);
  }

  /** A lost note does not spoil the work, so this never throws and need not be awaited. */
  async #tell(report: object): Promise<void> {
    await this.#post('progress', report).catch((error: unknown) => this.signal.aborted || this.#onError(error));
  }

  #post(action: 'progress' | 'offer' | 'complete' | 'fail', body: object): Promise<void> {
    this.#markSpoken();
    const { task_id: id, callback } = this.assignment;
    const isTest = callback.url.includes('/test-tasks/');
    const route = isTest ? path`/test-tasks/${id}/${action}` : path`/tasks/${id}/${action}`;
    const headers = action === 'progress' ? { prefer: 'return=minimal' } : undefined;
    const sent = this.#reports.then(async () => {
      try {
        await this.connection.request('POST', route, {
          body,
          headers,
          signal: this.signal,
          maxRetries: PATIENT_RETRIES,
        });
      } catch (error) {
        if (isTakenAway(error)) this.stop('The task has ended, or has passed to another agent.');
        throw error;
      }
    });
    this.#reports = sent.catch(() => {});
    return sent;
  }
}
