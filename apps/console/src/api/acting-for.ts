import { ACTING_FOR_PARAMETER, FOR_NO_TENANT, FOR_OPERATOR } from '@a2a-hub/contracts/acting-for';
import type { Me } from '@a2a-hub/contracts/identity';

/** Session storage belongs to one window and outlives a reload, while the cookie belongs to them all. */
const STORED = 'hub-acting-for';

/** A link in a mail names the tenant that it is about. */
const linked = /^\w{1,128}$/.exec(new URLSearchParams(location.search).get(ACTING_FOR_PARAMETER) ?? '')?.[0];

let whom = linked ?? sessionStorage.getItem(STORED) ?? undefined;

/** Whom this window acts for. Every request says so, whichever tenant another window has chosen since. */
export function actingFor(): string | undefined {
  return whom;
}

export function actsFor(me: Me): string {
  return me.kind === 'operator' ? FOR_OPERATOR : ((me.tenant ?? me.suspended_tenant)?.tenant_id ?? FOR_NO_TENANT);
}

export function actFor(me: Me | null): void {
  whom = me ? actsFor(me) : undefined;
  if (whom && whom !== FOR_NO_TENANT) sessionStorage.setItem(STORED, whom);
  else forgetAtNextLoad();
}

/** The next load takes the session's own tenant. Until then, what is on the screen keeps this one. */
export function forgetAtNextLoad(): void {
  sessionStorage.removeItem(STORED);
}
