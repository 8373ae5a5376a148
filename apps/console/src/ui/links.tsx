import type { Agent } from '@a2a-hub/contracts/agents';
import type { Tenant } from '@a2a-hub/contracts/tenants';
import { Anchor, Button } from '@mantine/core';
import type { ReactNode } from 'react';
import { Link } from 'react-router';
import { path } from '../api/client.ts';
import { useApi } from '../api/queries.ts';
import { useSession } from '../api/session.ts';
import { shortId } from '../language/format.ts';
import { buttonLook, type Look } from './Action.tsx';

/** Names seldom change, and a table asks for the same few in every row. */
const NAMES = { staleTime: 60_000, retryOnMount: false };

export function To({ to, children }: { to: string; children: ReactNode }): ReactNode {
  return (
    <Anchor component={Link} to={to}>
      {children}
    </Anchor>
  );
}

export function ButtonTo({ to, ...look }: Look & { to: string }): ReactNode {
  return <Button component={Link} to={to} {...buttonLook(look)} />;
}

function isWebUrl(url: string): boolean {
  return /^https?:\/\//i.test(url);
}

/** Sends the browser to a payment provider's page. */
export function leaveFor(url: string): void {
  if (isWebUrl(url)) location.assign(url);
}

/** An address that someone else wrote. Only a web address becomes a link. */
export function OutsideLink({ url, children = url }: { url: string; children?: ReactNode }): ReactNode {
  if (!isWebUrl(url)) return <span className="mono">{url.slice(0, 200)}</span>;
  return (
    <Anchor href={url} target="_blank" rel="noopener noreferrer nofollow" underline="always">
      {children}
    </Anchor>
  );
}

export function Id({ of, to }: { of: string; to?: string }): ReactNode {
  const text = (
    <span className="mono" title={of}>
      {shortId(of)}
    </span>
  );
  return to ? <To to={to}>{text}</To> : text;
}

export function TaskLink({ id }: { id: string }): ReactNode {
  return <Id of={id} to={path`/tasks/${id}`} />;
}

export function useAgent(id: string): Agent | undefined {
  return useApi<Agent>(path`/agents/${id}`, {}, NAMES).data;
}

/** The name that is known, or else the id, stands in for an agent that the visitor can no longer see. */
export function AgentLink({ id, name }: { id: string; name?: string }): ReactNode {
  const agent = useAgent(id);
  return agent ? <To to={path`/agents/${id}`}>{agent.name}</To> : (name ?? <Id of={id} />);
}

/** Only the operator may read other tenants. A seller has its customer's name from a settlement. */
export function TenantLink({ id, name }: { id: string; name?: string }): ReactNode {
  const { me, isOperator } = useSession();
  const tenant = useApi<Tenant>(path`/tenants/${id}`, {}, { ...NAMES, enabled: isOperator }).data;
  if (me?.tenant?.tenant_id === id) return me.tenant.name;
  return tenant ? <To to={path`/tenants/${id}`}>{tenant.name}</To> : (name ?? <Id of={id} />);
}
