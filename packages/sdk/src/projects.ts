import type { ApproveTerms, PendingApproval } from '@a2a-hub/contracts/approvals';
import type {
  Batch,
  BatchInput,
  BatchQuery,
  BatchQuote,
  BatchQuoteRequest,
  BatchResult,
  BatchRetry,
} from '@a2a-hub/contracts/batches';
import type { PageQuery } from '@a2a-hub/contracts/common';
import type { NewApiKey } from '@a2a-hub/contracts/keys';
import type {
  Project,
  ProjectChange,
  ProjectInput,
  ProjectKeyInput,
  ProjectQuery,
  ProjectSummary,
} from '@a2a-hub/contracts/projects';
import type { z } from 'zod';
import { API_PREFIX, type CallOptions, type Connection, path, PATIENT_RETRIES } from './connection.ts';
import { ConnectionError } from './errors.ts';
import { Pages } from './pages.ts';
import type { WaitOptions } from './tasks.ts';

export type BatchRequest = z.input<typeof BatchInput>;
export type RowResult<Output = unknown> = Omit<BatchResult, 'output'> & { output: Output | null };

/** The hub reads and checks every row before it answers. */
const INTAKE_MS = 10 * 60_000;

export class Projects {
  readonly #connection: Connection;

  constructor(connection: Connection) {
    this.#connection = connection;
  }

  create(project: z.input<typeof ProjectInput>, options?: CallOptions): Promise<Project> {
    return this.#connection.request('POST', '/projects', { ...options, body: project });
  }

  list(query?: z.input<typeof ProjectQuery>, options?: CallOptions): Pages<ProjectSummary> {
    return new Pages(this.#connection, '/projects', query, options);
  }

  get(projectId: string, options?: CallOptions): Promise<Project> {
    return this.#connection.request('GET', path`/projects/${projectId}`, options);
  }

  update(projectId: string, change: z.input<typeof ProjectChange>, options?: CallOptions): Promise<Project> {
    return this.#connection.request('PATCH', path`/projects/${projectId}`, { ...options, body: change });
  }

  /** A key that only hires and reads within the project. */
  createKey(projectId: string, key: z.input<typeof ProjectKeyInput> = {}, options?: CallOptions): Promise<NewApiKey> {
    return this.#connection.request('POST', path`/projects/${projectId}/keys`, { ...options, body: key });
  }

  /** Pays for every delivery that awaits acceptance. */
  accept(projectId: string, options?: CallOptions): Promise<Project> {
    return this.#connection.request('POST', path`/projects/${projectId}/accept`, options);
  }

  /** Stops all that runs, and closes the project. */
  cancel(projectId: string, options?: CallOptions): Promise<Project> {
    return this.#connection.request('POST', path`/projects/${projectId}/cancel`, options);
  }

  /** What waits for approval, in any project or none. */
  approvals(query?: z.input<typeof PageQuery>, options?: CallOptions): Pages<PendingApproval> {
    return new Pages(this.#connection, '/approvals', query, options);
  }
}

export class Batches {
  readonly #connection: Connection;

  constructor(connection: Connection) {
    this.#connection = connection;
  }

  /** Checks every row, and says the most that they can cost. Nothing is sent. */
  quote(batch: z.input<typeof BatchQuoteRequest>, options?: CallOptions): Promise<BatchQuote> {
    return this.#connection.request('POST', '/batches/quote', { ...options, body: batch, extraMs: INTAKE_MS });
  }

  create(projectId: string, batch: BatchRequest, options?: CallOptions): Promise<Batch> {
    const request = { ...options, body: batch, extraMs: INTAKE_MS };
    return this.#connection.request('POST', path`/projects/${projectId}/tasks`, request);
  }

  list(query?: z.input<typeof BatchQuery>, options?: CallOptions): Pages<Batch> {
    return new Pages(this.#connection, '/batches', query, options);
  }

  get(batchId: string, { wait, ...options }: WaitOptions = {}): Promise<Batch> {
    return this.#connection.request('GET', path`/batches/${batchId}`, { ...options, query: { wait } });
  }

  /** Waits, however long, until the batch has ended. `onProgress` is told about once a second. */
  async follow(
    batchId: string,
    options: { signal?: AbortSignal; onProgress?: (batch: Batch) => void } = {},
  ): Promise<Batch> {
    const { signal, onProgress } = options;
    for (;;) {
      const batch = await this.get(batchId, { signal, maxRetries: PATIENT_RETRIES, wait: onProgress ? 1 : 60 });
      onProgress?.(batch);
      if (batch.status === 'ended') return batch;
    }
  }

  /** The bytes of the results file, as they arrive. */
  async *download(
    batchId: string,
    { format, ...options }: CallOptions & { format?: 'jsonl' | 'csv' } = {},
  ): AsyncGenerator<Uint8Array, void> {
    const route = API_PREFIX + path`/batches/${batchId}/results`;
    const body = await this.#connection.exchange(
      'GET',
      route,
      { ...options, query: { format } },
      async (response) => response.body!,
    );
    try {
      yield* body as AsyncIterable<Uint8Array>;
    } catch (cause) {
      options.signal?.throwIfAborted();
      throw new ConnectionError('The results broke off. Read them again.', { cause });
    }
  }

  /** A result for each input, in their order. */
  async *results<Output = unknown>(batchId: string, options?: CallOptions): AsyncGenerator<RowResult<Output>, void> {
    const decoder = new TextDecoder();
    let rest = '';
    for await (const bytes of this.download(batchId, options)) {
      const lines = decoder.decode(bytes, { stream: true }).split('\n');
      lines[0] = rest + lines[0];
      rest = lines.pop()!;
      for (const line of lines) yield JSON.parse(line) as RowResult<Output>;
    }
  }

  /** Runs again the rows that did not complete. */
  retry(batchId: string, terms: z.input<typeof BatchRetry> = {}, options?: CallOptions): Promise<Batch> {
    return this.#connection.request('POST', path`/batches/${batchId}/retry`, { ...options, body: terms });
  }

  cancel(batchId: string, options?: CallOptions): Promise<Batch> {
    return this.#connection.request('POST', path`/batches/${batchId}/cancel`, options);
  }

  approve(batchId: string, { amount, ...options }: CallOptions & z.input<typeof ApproveTerms> = {}): Promise<Batch> {
    return this.#connection.request('POST', path`/batches/${batchId}/approve`, { ...options, body: { amount } });
  }

  decline(batchId: string, reason?: string, options?: CallOptions): Promise<Batch> {
    return this.#connection.request('POST', path`/batches/${batchId}/decline`, { ...options, body: { reason } });
  }
}
