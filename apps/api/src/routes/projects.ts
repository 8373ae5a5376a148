import { ApproveTerms, DeclineTerms, PendingApproval } from '@a2a-hub/contracts/approvals';
import { Id, pageOf, PageQuery } from '@a2a-hub/contracts/common';
import { NewApiKey } from '@a2a-hub/contracts/keys';
import {
  Project,
  ProjectChange,
  ProjectInput,
  ProjectKeyInput,
  ProjectParams,
  ProjectQuery,
  ProjectSummary,
} from '@a2a-hub/contracts/projects';
import { Task } from '@a2a-hub/contracts/tasks';
import { approveTask, declineTask } from '@a2a-hub/core/hiring';
import {
  beginAccepting,
  cancelProject,
  changeProject,
  createProject,
  createProjectKey,
  finishAccepting,
  getProject,
  listApprovals,
  listProjects,
} from '@a2a-hub/core/projects';
import { z } from 'zod';
import { type Route, route } from '../http/route.ts';

const common = { tag: 'Projects', strict: true };
const READER = { scopes: ['read', 'tasks:send', 'billing'], operator: true } as const;
const REQUESTER = { scopes: ['tasks:send'] } as const;
const APPROVER = { scopes: ['billing'] } as const;
const TaskPath = z.object({ task_id: Id });

export const routes: Route[] = [
  route({
    ...common,
    method: 'POST',
    path: '/projects',
    summary: 'Create a project',
    description: 'One budget for many tasks. It is a cap: nothing is held until a task is sent.',
    access: REQUESTER,
    body: ProjectInput,
    status: 201,
    response: Project,
    run: ({ hub, actor, body }) => createProject(hub, actor, body),
  }),
  route({
    ...common,
    method: 'GET',
    path: '/projects',
    summary: 'List projects',
    access: READER,
    query: ProjectQuery,
    response: pageOf(ProjectSummary),
    run: ({ hub, actor, query }) => listProjects(hub, actor, query),
  }),
  route({
    ...common,
    method: 'GET',
    path: '/projects/{project_id}',
    summary: 'Read a project',
    description: 'For its charges as CSV, give `GET /settlements` its `project_id` and `format=csv`.',
    access: READER,
    params: ProjectParams,
    response: Project,
    run: ({ hub, actor, params }) => getProject(hub, actor, params.project_id),
  }),
  route({
    ...common,
    method: 'PATCH',
    path: '/projects/{project_id}',
    summary: 'Change a project',
    description: 'Raising `budget` or `approve_above` takes `billing`, on a person or a key without limits.',
    access: { scopes: ['tasks:send', 'billing'] },
    params: ProjectParams,
    body: ProjectChange,
    response: Project,
    run: ({ hub, actor, params, body }) => changeProject(hub, actor, params.project_id, body),
  }),
  route({
    ...common,
    method: 'POST',
    path: '/projects/{project_id}/keys',
    summary: "Create a project's key",
    description: 'It only hires and reads within the project, and ends with the project or the key that made it.',
    access: REQUESTER,
    params: ProjectParams,
    body: ProjectKeyInput,
    status: 201,
    response: NewApiKey,
    run: ({ hub, actor, params, body }) => createProjectKey(hub, actor, params.project_id, body),
  }),
  route({
    ...common,
    method: 'POST',
    path: '/projects/{project_id}/accept',
    summary: "Accept a project's deliveries",
    description: 'Pays for all that awaits acceptance now. What takes more than 5 seconds goes on after the answer.',
    access: REQUESTER,
    params: ProjectParams,
    response: Project,
    run: ({ hub, actor, params }) => beginAccepting(hub, actor, params.project_id),
    after: (_begun, { hub, actor, params }) => finishAccepting(hub, actor, params.project_id),
  }),
  route({
    ...common,
    method: 'POST',
    path: '/projects/{project_id}/cancel',
    summary: 'Close a project',
    description: 'Cancels its open tasks, ends its batches, and revokes its keys.',
    access: REQUESTER,
    params: ProjectParams,
    response: Project,
    run: ({ hub, actor, params }) => cancelProject(hub, actor, params.project_id),
  }),
  route({
    ...common,
    method: 'GET',
    path: '/approvals',
    summary: 'List what waits for approval',
    access: { scopes: READER.scopes },
    query: PageQuery,
    response: pageOf(PendingApproval),
    run: ({ hub, actor, query }) => listApprovals(hub, actor, query),
  }),
  route({
    ...common,
    method: 'POST',
    path: '/tasks/{task_id}/approve',
    summary: "Approve a task's cost",
    description:
      'For a person, or a key without limits that did not send the task. If the price has risen, the task asks again.',
    access: APPROVER,
    params: TaskPath,
    body: ApproveTerms,
    response: Task,
    run: ({ hub, actor, params, body }) => approveTask(hub, actor, params.task_id, body),
  }),
  route({
    ...common,
    method: 'POST',
    path: '/tasks/{task_id}/decline',
    summary: "Decline a task's cost",
    description: 'The task is canceled, and its agent never hears of it.',
    access: APPROVER,
    params: TaskPath,
    body: DeclineTerms,
    response: Task,
    run: ({ hub, actor, params, body }) => declineTask(hub, actor, params.task_id, body),
  }),
];
