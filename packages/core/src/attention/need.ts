import type { AttentionKind } from '@a2a-hub/contracts/attention';
import type { Said } from '@a2a-hub/contracts/reasons';
import type { Scope } from '@a2a-hub/contracts/scopes';
import type { Hub } from '../platform/hub.ts';

/** One thing that needs a person. It is read from how things stand, so it leaves the list when it has been dealt with. */
export interface Need {
  kind: AttentionKind;
  subject_id: string;
  /** Tells this time from an earlier one at which the same subject was on the list. */
  occasion?: string;
  said: Required<Said>;
  /** In the console. */
  path: string;
  due_at?: Date;
  /** What it takes to deal with it. Only the people who have that are mailed. */
  scope: Scope;
}

export interface Found {
  needs: Need[];
  /** When something more may need a person, though nothing happens until then. */
  changesAt?: Date[];
}

/** Finds the needs of one kind or two: a tenant's, or with null the operator's. */
export type Source<Owner = string | null> = (hub: Hub, tenantId: Owner) => Promise<Found>;

export function keyOf({ kind, subject_id, occasion }: Pick<Need, 'kind' | 'subject_id' | 'occasion'>): string {
  return [kind, subject_id, occasion].filter(Boolean).join(':');
}
