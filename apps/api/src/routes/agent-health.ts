import {
  Agent,
  AgentParams,
  ChangedAgent,
  CheckResult,
  ListingClaim,
  Ownership,
  Suspension,
  TenantSuspension,
  TestCallback,
} from '@a2a-hub/contracts/agents';
import { Id } from '@a2a-hub/contracts/common';
import {
  checkNow,
  claimListing,
  getOwnership,
  proveOwnership,
  receiveTestCallback,
  refreshNow,
} from '@a2a-hub/core/health';
import { setAgentSuspension, setTenantSuspension } from '@a2a-hub/core/operations';
import { z } from 'zod';
import { type Route, route } from '../http/route.ts';

const forOwner = { tag: 'Agents', params: AgentParams, access: { scopes: ['agents:write'] } } as const;
const forOperator = { tag: 'Operations', access: 'operator' } as const;
const TenantParams = z.object({ tenant_id: Id });

export const agentHealthRoutes: Route[] = [
  route({
    ...forOwner,
    method: 'POST',
    path: '/agents/{agent_id}/refresh',
    summary: "Read an agent's card again",
    description: 'For a pasted card, this verifies its signature.',
    response: ChangedAgent,
    run: ({ hub, actor, params }) => refreshNow(hub, actor, params.agent_id),
  }),
  route({
    ...forOwner,
    method: 'POST',
    path: '/agents/{agent_id}/check',
    summary: "Check an agent's health now",
    description: 'Runs its test task too, and says exactly what failed. A pass makes an unreachable agent active.',
    response: CheckResult,
    run: ({ hub, actor, params }) => checkNow(hub, actor, params.agent_id),
  }),
  route({
    method: 'POST',
    path: '/test-tasks/{test_id}/{action}',
    summary: 'Answer a test task',
    description: "The `callback.url` of a test task. The caller is known by that task's `callback.token`.",
    tag: 'Agents',
    access: 'open',
    params: z.object({ test_id: Id, action: z.enum(['complete', 'progress', 'offer', 'fail']) }),
    body: TestCallback,
    response: z.object({ task_id: z.string() }),
    run: ({ hub, request, params, body }) =>
      receiveTestCallback(hub, request.headers.authorization?.replace(/^bearer +/i, '') ?? '', params, body),
  }),
  route({
    ...forOwner,
    method: 'GET',
    path: '/agents/{agent_id}/ownership',
    summary: "Read how to prove control of an agent's domain",
    access: { scopes: ['read', 'agents:write'], operator: true },
    response: Ownership,
    run: ({ hub, actor, params }) => getOwnership(hub, actor, params.agent_id),
  }),
  route({
    ...forOwner,
    method: 'POST',
    path: '/agents/{agent_id}/ownership',
    summary: "Prove control of an agent's domain",
    response: Ownership,
    run: ({ hub, actor, params }) => proveOwnership(hub, actor, params.agent_id),
  }),
  route({
    ...forOwner,
    method: 'POST',
    path: '/agents/{agent_id}/claims',
    summary: "Retire another tenant's listing on your domain",
    description: 'The path names your own agent, whose domain you must be able to prove. The answer is that agent.',
    body: ListingClaim,
    response: Agent,
    run: ({ hub, actor, params, body }) => claimListing(hub, actor, params.agent_id, body),
  }),
  route({
    ...forOperator,
    method: 'POST',
    path: '/agents/{agent_id}/suspension',
    summary: 'Suspend an agent',
    params: AgentParams,
    body: Suspension,
    response: Agent,
    run: ({ hub, actor, params, body }) => setAgentSuspension(hub, actor, params.agent_id, body.reason),
  }),
  route({
    ...forOperator,
    method: 'DELETE',
    path: '/agents/{agent_id}/suspension',
    summary: "End an agent's suspension",
    params: AgentParams,
    response: Agent,
    run: ({ hub, actor, params }) => setAgentSuspension(hub, actor, params.agent_id, null),
  }),
  route({
    ...forOperator,
    method: 'POST',
    path: '/tenants/{tenant_id}/suspension',
    summary: 'Suspend a tenant and its agents',
    params: TenantParams,
    body: Suspension,
    response: TenantSuspension,
    run: ({ hub, actor, params, body }) => setTenantSuspension(hub, actor, params.tenant_id, body.reason),
  }),
  route({
    ...forOperator,
    method: 'DELETE',
    path: '/tenants/{tenant_id}/suspension',
    summary: "End a tenant's suspension",
    params: TenantParams,
    response: TenantSuspension,
    run: ({ hub, actor, params }) => setTenantSuspension(hub, actor, params.tenant_id, null),
  }),
];
