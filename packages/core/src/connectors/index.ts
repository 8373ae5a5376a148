export { stepsFor } from './addressing.ts';
export { isSuccess } from './agent-fault.ts';
export { callerToken, contactForTask } from './caller.ts';
export type { Assignment, Connector, Probe, Report } from './connector.ts';
export { type DocumentKind, requestDocument } from './request-document.ts';
export { connectorOfKind, toolConnectorOf } from './table.ts';
export type { Offering, ToolPlace, Wish } from './tool-offering.ts';
