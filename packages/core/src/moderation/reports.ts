import type { Page, PageQuery } from '@a2a-hub/contracts/common';
import type { Report, ReportInput, ReportQuery } from '@a2a-hub/contracts/moderation';
import { say } from '@a2a-hub/contracts/reasons';
import { visibleListing } from '../agents/index.ts';
import { logEvent, recordAudit } from '../events/index.ts';
import { type Actor, requireOperator, requireTenant } from '../platform/actor.ts';
import type { Transaction } from '../platform/database.ts';
import { HubError, notFound } from '../platform/errors.ts';
import type { AgentReport, Prisma } from '../platform/generated/client.ts';
import type { Hub } from '../platform/hub.ts';
import { newId } from '../platform/ids.ts';
import { newestFirst } from '../platform/pages.ts';
import { transact } from '../platform/transaction.ts';
import { UNPAID } from '../platform/unpaid.ts';
import { ERASED_TEXT } from '../tasks/index.ts';
import { isUnpaid } from '../tenants/index.ts';

const MAX_OPEN_REPORTS = 20;

function reportView(row: AgentReport): Report {
  return {
    report_id: row.id,
    agent_id: row.agent_id,
    agent_name: row.agent_name,
    reporter_id: row.reporter_tenant_id,
    reason: row.reason,
    status: row.status as Report['status'],
    created_at: row.created_at.toISOString(),
    resolved_at: row.resolved_at?.toISOString() ?? null,
  };
}

/** Signing up is free, so the tenants that have never paid share one allowance. */
async function requireRoom(tx: Transaction, tenantId: string, unpaid: boolean): Promise<void> {
  const open = await tx.$queryRaw<unknown[]>`
    SELECT report.id FROM agent_reports AS report JOIN tenants ON tenants.id = reporter_tenant_id
    WHERE report.status = 'open' AND (tenants.id = ${tenantId} OR (${unpaid} AND tenants.unpaid))
    LIMIT ${MAX_OPEN_REPORTS}`;
  if (open.length < MAX_OPEN_REPORTS) return;
  throw new HubError('limit_reached', say('too_many_reports', { limit: MAX_OPEN_REPORTS }));
}

/** A tenant has one open report on an agent. Reporting it again replaces that report's reason. */
export async function fileReport(hub: Hub, actor: Actor, agentId: string, { reason }: ReportInput): Promise<Report> {
  const tenantId = requireTenant(actor, 'tasks:send', 'agents:write');
  const { name } = await visibleListing(hub, actor, agentId);
  const unpaid = await isUnpaid(hub, tenantId);
  return transact(hub, actor, async (tx) => {
    await tx.$executeRaw`SELECT pg_advisory_xact_lock(hashtextextended(${`reports:${unpaid ? UNPAID : tenantId}`}, 0))`;
    const key = { agent_id: agentId, reporter_tenant_id: tenantId, status: 'open' };
    const [earlier] = await tx.agentReport.updateManyAndReturn({ where: key, data: { reason } });
    if (earlier) return reportView(earlier);
    await requireRoom(tx, tenantId, unpaid);
    const id = newId('rep');
    const row = await tx.agentReport.create({
      data: { id, ...key, agent_name: name, reason, created_at: hub.clock.now() },
    });
    await logEvent(hub, tx, actor, {
      subject_id: id,
      type: 'report.created',
      data: { report_id: id, agent_id: agentId },
      audience: [],
    });
    return reportView(row);
  });
}

function pageOfReports(hub: Hub, query: PageQuery, filter: Prisma.AgentReportWhereInput): Promise<Page<Report>> {
  return newestFirst(
    query,
    (page) => hub.db.agentReport.findMany({ ...page, where: { ...page.where, ...filter } }),
    reportView,
  );
}

export async function listReports(hub: Hub, actor: Actor, query: ReportQuery): Promise<Page<Report>> {
  requireOperator(actor);
  return pageOfReports(hub, query, { status: query.status, agent_id: query.agent_id });
}

export async function listOwnReports(hub: Hub, actor: Actor, query: PageQuery): Promise<Page<Report>> {
  return pageOfReports(hub, query, { reporter_tenant_id: requireTenant(actor, 'admin') });
}

/** Closing a report in the same way again changes nothing. */
async function close(
  hub: Hub,
  tx: Transaction,
  actor: Actor,
  id: string,
  status: 'upheld' | 'dismissed',
): Promise<Report> {
  const data = { status, resolved_at: hub.clock.now() };
  const { count } = await tx.agentReport.updateMany({ where: { id, status: 'open' }, data });
  const row = await tx.agentReport.findUnique({ where: { id } });
  if (!row) throw notFound('report');
  if (row.status !== status) throw new HubError('invalid_state', say('report_closed'));
  if (count > 0) {
    const details = { agent_id: row.agent_id };
    await recordAudit(hub, tx, actor, { action: `report.${status}`, subject_id: id, tenant_id: null, details });
  }
  return reportView(row);
}

export async function dismissReport(hub: Hub, actor: Actor, reportId: string): Promise<Report> {
  requireOperator(actor);
  return transact(hub, actor, (tx) => close(hub, tx, actor, reportId, 'dismissed'));
}

/** Call it in the commit that suspends the report's agent. */
export function upholdReport(hub: Hub, tx: Transaction, actor: Actor, reportId: string): Promise<Report> {
  return close(hub, tx, actor, reportId, 'upheld');
}

/** A suspension answers every open report on these agents. */
export async function upholdReportsOn(hub: Hub, tx: Transaction, agentIds: string[]): Promise<void> {
  await tx.agentReport.updateMany({
    where: { agent_id: { in: agentIds }, status: 'open' },
    data: { status: 'upheld', resolved_at: hub.clock.now() },
  });
}

/** Erases what the tenant wrote in its reports. The reports stay in the operator's queue. */
export async function eraseReports(hub: Hub, tenantId: string, until: Date): Promise<void> {
  await hub.db.agentReport.updateMany({
    where: { reporter_tenant_id: tenantId, created_at: { lte: until } },
    data: { reason: ERASED_TEXT },
  });
}
