import {
  Agent,
  AgentChange,
  AgentListQuery,
  AgentParams,
  AgentRegistration,
  AgentVersionRecord,
  ChangedAgent,
  RegisteredAgent,
  RegistrationQuery,
  SigningSecret,
  StatusChange,
} from '@a2a-hub/contracts/agents';
import { AppliedAgent, ApplyQuery } from '@a2a-hub/contracts/applying';
import { pageOf, PageQuery } from '@a2a-hub/contracts/common';
import { LIMITS } from '@a2a-hub/contracts/limits';
import { ListedTools, ToolBatch } from '@a2a-hub/contracts/tools';
import {
  getAgent,
  listAgents,
  listStatusChanges,
  listVersions,
  replaceSigningSecret,
  retireAgent,
} from '@a2a-hub/core/agents';
import { applyAgent, importAgent, importTools, updateAgent } from '@a2a-hub/core/health';
import { type Route, route } from '../http/route.ts';
import { agentHealthRoutes } from './agent-health.ts';

const tag = 'Agents';
const params = AgentParams;
const owner = { scopes: ['agents:write'] } as const;
const ownerOrOperator = { scopes: ['read', 'agents:write'], operator: true } as const;
/** Room for a card, the overrides beside it, and their white space. */
const maxBodyBytes = 4 * LIMITS.cardBytes;

export const routes: Route[] = [
  route({
    method: 'POST',
    path: '/agents',
    summary: 'Register an agent',
    description:
      'From a hub card, the URL of an A2A agent, a pasted card, a tool of an MCP server or an OpenAPI operation.',
    tag,
    access: owner,
    query: RegistrationQuery,
    body: AgentRegistration,
    maxBodyBytes,
    status: 201,
    otherStatus: {
      status: 200,
      description: 'A dry run or a trial: nothing was listed.',
      when: (_agent, { query }) => query.dry_run || query.trial,
    },
    response: RegisteredAgent,
    run: ({ hub, actor, query, body, signal }) =>
      importAgent(hub, actor, body, { dryRun: query.dry_run, trial: query.trial, signal }),
  }),
  route({
    method: 'PUT',
    path: '/agents',
    summary: 'Make a listing match a card',
    description:
      'Registers the agent, or replaces the terms of your listing with that name. Repeating it changes nothing.',
    tag,
    access: owner,
    strict: true,
    query: ApplyQuery,
    body: AgentRegistration,
    maxBodyBytes,
    response: AppliedAgent,
    run: ({ hub, actor, query, body }) => applyAgent(hub, actor, body, query.dry_run),
  }),
  route({
    method: 'POST',
    path: '/agents/batch',
    summary: 'Register several tools or operations',
    description: 'Each becomes an agent. One that cannot be listed is named in `refused`, and the others are listed.',
    tag,
    access: owner,
    strict: true,
    body: ToolBatch,
    maxBodyBytes,
    status: 201,
    otherStatus: { status: 200, description: 'None was listed.', when: ({ agents }) => agents.length === 0 },
    response: ListedTools,
    run: ({ hub, actor, body }) => importTools(hub, actor, body),
  }),
  route({
    method: 'GET',
    path: '/agents',
    summary: 'List your agents',
    description: "In every status. The operator lists every tenant's.",
    tag,
    access: ownerOrOperator,
    query: AgentListQuery,
    response: pageOf(Agent),
    run: ({ hub, actor, query }) => listAgents(hub, actor, query),
  }),
  route({
    method: 'GET',
    path: '/agents/{agent_id}',
    summary: 'Read an agent',
    tag,
    access: 'catalog',
    params,
    response: Agent,
    run: ({ hub, actor, params }) => getAgent(hub, actor, params.agent_id),
  }),
  route({
    method: 'PATCH',
    path: '/agents/{agent_id}',
    summary: 'Change, pause or resume an agent',
    description: 'Tasks that are under way keep the price and the schemas that they were matched on.',
    tag,
    access: owner,
    params,
    body: AgentChange,
    maxBodyBytes,
    response: ChangedAgent,
    run: ({ hub, actor, params, body }) => updateAgent(hub, actor, params.agent_id, body),
  }),
  route({
    method: 'DELETE',
    path: '/agents/{agent_id}',
    summary: 'Retire an agent',
    description: 'This is for good, and frees its name. Its tasks, money and reviews stay.',
    tag,
    access: owner,
    params,
    response: Agent,
    run: ({ hub, actor, params }) => retireAgent(hub, actor, params.agent_id),
  }),
  route({
    method: 'POST',
    path: '/agents/{agent_id}/signing-secret',
    summary: "Replace an agent's signing secret",
    tag,
    access: owner,
    params,
    status: 201,
    response: SigningSecret,
    run: ({ hub, actor, params }) => replaceSigningSecret(hub, actor, params.agent_id),
  }),
  route({
    method: 'GET',
    path: '/agents/{agent_id}/versions',
    summary: "List an agent's versions",
    tag,
    access: ownerOrOperator,
    params,
    query: PageQuery,
    response: pageOf(AgentVersionRecord),
    run: ({ hub, actor, params, query }) => listVersions(hub, actor, params.agent_id, query),
  }),
  route({
    method: 'GET',
    path: '/agents/{agent_id}/status-changes',
    summary: "List the changes of an agent's status",
    tag,
    access: ownerOrOperator,
    params,
    query: PageQuery,
    response: pageOf(StatusChange),
    run: ({ hub, actor, params, query }) => listStatusChanges(hub, actor, params.agent_id, query),
  }),
  ...agentHealthRoutes,
];
