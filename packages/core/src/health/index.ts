export { background } from './background.ts';
export { checkNow } from './check.ts';
export { importTools } from './import-tools.ts';
export { applyAgent, importAgent, updateAgent } from './import.ts';
export { claimListing, getOwnership, proveOwnership } from './ownership.ts';
export { refreshNow } from './refresh.ts';
export { receiveTestCallback } from './test-task.ts';
