export { listApprovals } from './approvals.ts';
export { background } from './background.ts';
export { changeProject, createProject, createProjectKey } from './commands.ts';
export { beginAccepting, cancelProject, finishAccepting } from './ending.ts';
export { getProject, listProjects } from './view.ts';
