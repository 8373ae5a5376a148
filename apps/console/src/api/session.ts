import type { HubInfo, Me } from '@a2a-hub/contracts/identity';
import { ownPath } from '@a2a-hub/contracts/own-path';
import type { Scope } from '@a2a-hub/contracts/scopes';
import { createContext, use } from 'react';
import { get } from './client.ts';
import { isFinal } from './problem.ts';

export interface Session {
  hub: HubInfo;
  me: Me | null;
  tenantId: string | undefined;
  isOperator: boolean;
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

export async function readSession(): Promise<Session> {
  const [hub, me] = await Promise.all([get<HubInfo>('/hub'), readMe()]);
  return {
    hub,
    me,
    tenantId: me?.tenant?.tenant_id,
    isOperator: me?.kind === 'operator',
    can: (...scopes) => me?.tenant != null && scopes.some((scope) => me.scopes.includes(scope)),
  };
}

export const SessionContext = createContext<Session | null>(null);

export function useSession(): Session {
  return use(SessionContext)!;
}

/** Loads the console afresh after the caller has changed, so that nothing of the last caller stays in memory. */
export function restartAt(next: string): void {
  location.assign(ownPath(next));
}
