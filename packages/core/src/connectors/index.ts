export { stepsFor } from './addressing.ts';
export { AgentFault, isSuccess } from './agent-fault.ts';
export { callerToken, contactForTask } from './caller.ts';
export type { Assignment, Connector, Probe, Report } from './connector.ts';
export { authHeaders } from './credentials.ts';
export { describeTools } from './mcp/describe.ts';
export { describeOperations } from './openapi/describe.ts';
export { connectorOfKind } from './table.ts';
export type { Offering, Wish } from './tool-offering.ts';
