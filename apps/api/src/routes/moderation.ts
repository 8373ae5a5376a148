import { Agent, AgentParams } from '@a2a-hub/contracts/agents';
import { pageOf } from '@a2a-hub/contracts/common';
import {
  ListingApproval,
  ListingRejection,
  Report,
  ReportInput,
  ReportParams,
  ReportQuery,
  ReportSuspension,
} from '@a2a-hub/contracts/moderation';
import { approveListing, dismissReport, fileReport, listReports, rejectListing } from '@a2a-hub/core/moderation';
import { suspendReported } from '@a2a-hub/core/operations';
import { z } from 'zod';
import { type Route, route } from '../http/route.ts';

const common = { method: 'POST', tag: 'Moderation', access: 'operator', strict: true } as const;

export const routes: Route[] = [
  route({
    ...common,
    path: '/agents/{agent_id}/approval',
    summary: 'Approve a listing',
    description: '`GET /agents?status=pending_review` lists those that wait.',
    params: AgentParams,
    body: ListingApproval,
    response: Agent,
    run: ({ hub, actor, params, body }) => approveListing(hub, actor, params.agent_id, body),
  }),
  route({
    ...common,
    path: '/agents/{agent_id}/rejection',
    summary: 'Reject a listing',
    description: 'It waits for review again once its owner has changed it.',
    params: AgentParams,
    body: ListingRejection,
    response: Agent,
    run: ({ hub, actor, params, body }) => rejectListing(hub, actor, params.agent_id, body),
  }),
  route({
    ...common,
    path: '/agents/{agent_id}/reports',
    summary: 'Report an agent to the operator',
    description: 'While your report on the agent is open, another replaces its reason.',
    access: { scopes: ['tasks:send', 'agents:write'] },
    params: AgentParams,
    body: ReportInput,
    status: 201,
    response: Report,
    run: ({ hub, actor, params, body }) => fileReport(hub, actor, params.agent_id, body),
  }),
  route({
    ...common,
    method: 'GET',
    path: '/admin/reports',
    summary: 'List reports',
    query: ReportQuery,
    response: pageOf(Report),
    run: ({ hub, actor, query }) => listReports(hub, actor, query),
  }),
  route({
    ...common,
    path: '/admin/reports/{report_id}/suspension',
    summary: 'Uphold a report, and suspend its agent',
    description: "The agent's other open reports are upheld with it.",
    params: ReportParams,
    body: ReportSuspension,
    response: Report,
    run: ({ hub, actor, params, body }) => suspendReported(hub, actor, params.report_id, body.reason),
  }),
  route({
    ...common,
    path: '/admin/reports/{report_id}/dismissal',
    summary: 'Dismiss a report',
    params: ReportParams,
    body: z.object({}),
    response: Report,
    run: ({ hub, actor, params }) => dismissReport(hub, actor, params.report_id),
  }),
];
