import type { Agent } from '@a2a-hub/contracts/agents';
import type { ListingApproval, ListingRejection, Report, ReportQuery } from '@a2a-hub/contracts/moderation';
import type { z } from 'zod';
import { type CallOptions, type Connection, path } from './connection.ts';
import { Pages } from './pages.ts';

export class Moderation {
  readonly #connection: Connection;

  constructor(connection: Connection) {
    this.#connection = connection;
  }

  /** Makes a listing public. `agents.list({ status: 'pending_review' })` finds those that wait. */
  approve(agentId: string, approval: ListingApproval = {}, options?: CallOptions): Promise<Agent> {
    return this.#connection.request('POST', path`/agents/${agentId}/approval`, { ...options, body: approval });
  }

  reject(agentId: string, rejection: ListingRejection, options?: CallOptions): Promise<Agent> {
    return this.#connection.request('POST', path`/agents/${agentId}/rejection`, { ...options, body: rejection });
  }

  /** The open reports, unless the query names another status. */
  reports(query?: z.input<typeof ReportQuery>, options?: CallOptions): Pages<Report> {
    return new Pages(this.#connection, '/admin/reports', query, options);
  }

  /** Upholds a report and suspends its agent, whose owner is shown the reason. */
  suspend(reportId: string, reason?: string, options?: CallOptions): Promise<Report> {
    return this.#connection.request('POST', path`/admin/reports/${reportId}/suspension`, {
      ...options,
      body: { reason },
    });
  }

  dismiss(reportId: string, options?: CallOptions): Promise<Report> {
    return this.#connection.request('POST', path`/admin/reports/${reportId}/dismissal`, options);
  }
}
