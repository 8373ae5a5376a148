import { say } from '@a2a-hub/contracts/reasons';
import type { GrantedScope, Scope } from '@a2a-hub/contracts/scopes';
import type { AnswerMemory } from './answer-memory.ts';
import { HubError } from './errors.ts';

/** Who gives a command. Tasks, transfers, events and the audit trail record it. */
export interface Actor {
  kind: 'key' | 'user' | 'operator' | 'attempt' | 'system';
  /** A key's id (also for its access tokens), a user's id, `<task id>.<assignment>` for an attempt, or a name. */
  id: string;
  /** Null for the operator, the system, and a user who has joined no tenant. */
  tenantId: string | null;
  scopes: readonly GrantedScope[];
  /** Set for a project's key, which reaches nothing outside that project. */
  projectId?: string;
  /** The tenant that a person would act for, were it not suspended. */
  suspendedTenantId?: string;
  /** Set when the call carries an `Idempotency-Key`. The command stores its result under it, in its own commit. */
  idempotency?: { key: string; fingerprint: string };
  /** Set when the call's answer goes to a reader outside the hub. A command reserves it before reading much. */
  answerMemory?: AnswerMemory;
}

export const SYSTEM: Actor = { kind: 'system', id: 'hub', tenantId: null, scopes: ['*'] };

/** Stands in the place of a tenant's id for what is the operator's own, such as its webhooks. */
export const OPERATOR_ID = 'operator';

export function actorLabel(actor: Actor): string {
  return `${actor.kind}:${actor.id}`;
}

/** True for the operator, and for the hub acting by itself. */
export function isOperator(actor: Actor | null): boolean {
  return actor?.kind === 'operator' || actor?.kind === 'system';
}

export function hasScope(actor: Actor, scope: Scope): boolean {
  return actor.scopes.includes('*') || actor.scopes.includes(scope);
}

export function requireOperator(actor: Actor): void {
  if (!isOperator(actor)) throw new HubError('forbidden', say('operator_only'));
}

/** Passes when the actor has any one of the scopes. */
export function requireScope(actor: Actor, ...scopes: Scope[]): void {
  if (scopes.some((scope) => hasScope(actor, scope))) return;
  const needed = scopes.map((scope) => `"${scope}"`).join(' or ');
  throw new HubError('insufficient_scope', say('scope_missing', { scopes: needed }));
}

/** As `requireTenant`, but a project's key passes too. The command must then keep to what the actor `reaches`. */
export function requireHirer(actor: Actor, ...scopes: [Scope, ...Scope[]]): string {
  if (actor.tenantId === null || actor.kind === 'attempt') {
    throw new HubError('forbidden', say('tenant_only'));
  }
  requireScope(actor, ...scopes);
  return actor.tenantId;
}

/** The tenant that the actor acts for as a whole, once it is known to have one of the scopes. */
export function requireTenant(actor: Actor, ...scopes: [Scope, ...Scope[]]): string {
  const tenantId = requireHirer(actor, ...scopes);
  if (actor.projectId !== undefined) throw new HubError('forbidden', say('project_key_confined'));
  return tenantId;
}

/** Whether the actor reaches those things of its tenant that are in this project, or in none. */
export function reaches(actor: Actor, projectId: string | null | undefined): boolean {
  return actor.projectId === undefined || actor.projectId === projectId;
}

/** As `readableTenant`, for a list that keeps to what the actor `reaches`. */
export function readingHirer(actor: Actor, ...scopes: [Scope, ...Scope[]]): string | undefined {
  return isOperator(actor) ? undefined : requireHirer(actor, ...scopes);
}

/** The tenant whose rows the actor may read, or undefined for the operator, who reads every tenant's. */
export function readableTenant(actor: Actor, ...scopes: [Scope, ...Scope[]]): string | undefined {
  return isOperator(actor) ? undefined : requireTenant(actor, ...scopes);
}

export function keyIdOf(actor: Actor): string | null {
  return actor.kind === 'key' ? actor.id : null;
}
