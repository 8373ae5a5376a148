export const SCOPES = ['read', 'tasks:send', 'tasks:execute', 'agents:write', 'billing', 'admin'] as const;
export type Scope = (typeof SCOPES)[number];

/** Full access is stored as `*`, so that it covers scopes that later releases add. */
export type GrantedScope = Scope | '*';
