import type { HubInfo, Me } from '@a2a-hub/contracts/identity';
import { ownPath } from '@a2a-hub/contracts/own-path';
import type { Scope } from '@a2a-hub/contracts/scopes';
import { createContext, use } from 'react';
import { actFor, actingFor, actsFor, forgetAtNextLoad } from './acting-for.ts';
import { get } from './client.ts';
import { isFinal } from './problem.ts';

export interface Session {
  hub: HubInfo;
  me: Me | null;
  tenantId: string | undefined;
  isOperator: boolean;
  /** Whether people can sign in, through a provider or by mail. */
  hasAccounts: boolean;
  /** Whether the visitor acts for a tenant with any of these scopes. It only hides buttons; the API decides. */
  can: (...scopes: Scope[]) => boolean;
}

async function readMe(): Promise<Me | null> {
  if (document.documentElement.dataset.hasSession === 'false') return null;
  return get<Me>('/me').catch((error: unknown) => {
    if (isFinal(error) && error.problem.status !== 429) return null;
    throw error;
  });
}

let hasCaller = false;

/** Once a page shows one caller's things, a session that ends or changes is an error, and what was typed stays. */
async function readWindowsCaller(): Promise<Me | null> {
  if (hasCaller) return get<Me>('/me');
  const wanted = actingFor();
  let me = await readMe();
  if (wanted && (!me || actsFor(me) !== wanted)) {
    actFor(null);
    me = await readMe();
  }
  actFor(me);
  hasCaller = me !== null;
  return me;
}

export async function readSession(): Promise<Session> {
  const [hub, me] = await Promise.all([get<HubInfo>('/hub'), readWindowsCaller()]);
  return {
    hub,
    me,
    tenantId: me?.tenant?.tenant_id,
    isOperator: me?.kind === 'operator',
    hasAccounts: hub.providers.length > 0 || hub.mail_sign_in === true,
    can: (...scopes) => me?.tenant != null && scopes.some((scope) => me.scopes.includes(scope)),
  };
}

export const SessionContext = createContext<Session | null>(null);

export function useSession(): Session {
  return use(SessionContext)!;
}

/** Loads the console afresh after the caller has changed, so that nothing of the last caller stays in memory. */
export function restartAt(next: string): void {
  forgetAtNextLoad();
  location.assign(ownPath(next));
}
