import type { PageQuery } from '@a2a-hub/contracts/common';
import type {
  DisputeGroup,
  GroupConcession,
  GroupProgress,
  GroupRuling,
  GroupStatement,
} from '@a2a-hub/contracts/dispute-groups';
import type { z } from 'zod';
import { type CallOptions, type Connection, path } from './connection.ts';
import { Pages } from './pages.ts';

/** How long the hub works on one call. */
const TURN_MS = 20_000;

type Options = Omit<CallOptions, 'idempotencyKey'>;

/** The open disputes of batches. A decision goes on until it has reached them all, and is safe to repeat. */
export class DisputeGroups {
  readonly #connection: Connection;

  constructor(connection: Connection) {
    this.#connection = connection;
  }

  list(query?: z.input<typeof PageQuery>, options?: CallOptions): Pages<DisputeGroup> {
    return new Pages(this.#connection, '/dispute-groups', query, options);
  }

  addStatement(batchId: string, statement: z.input<typeof GroupStatement>, options?: Options): Promise<GroupProgress> {
    return this.#decide(path`/dispute-groups/${batchId}/statements`, statement, options);
  }

  /** For the agent's owner: refunds them all. */
  concede(batchId: string, terms: z.input<typeof GroupConcession> = {}, options?: Options): Promise<GroupProgress> {
    return this.#decide(path`/dispute-groups/${batchId}/concede`, terms, options);
  }

  /** For the operator. */
  resolve(batchId: string, ruling: z.input<typeof GroupRuling>, options?: Options): Promise<GroupProgress> {
    return this.#decide(path`/dispute-groups/${batchId}/resolve`, ruling, options);
  }

  async #decide(route: string, body: object, options: Options | undefined): Promise<GroupProgress> {
    const total = { changed: 0, remaining: 0 };
    do {
      const turn = await this.#connection.request<GroupProgress>('POST', route, { ...options, body, extraMs: TURN_MS });
      total.changed += turn.changed;
      total.remaining = turn.remaining;
    } while (total.remaining > 0);
    return total;
  }
}
