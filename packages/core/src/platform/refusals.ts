import { postgresError } from './database.ts';

/** Why a SQL function refused a change, as it told `refuse()`. Amounts are millionths. */
export type Refusal =
  | { reason: 'stale' }
  | { reason: 'parent_ended' }
  | { reason: 'project_closed' }
  | { reason: 'key_taken'; key: string }
  | { reason: 'file_gone'; key: string }
  | { reason: 'cap_reached'; key: string; used: string }
  | { reason: 'insufficient_funds'; key: string; currency: string; required: string; available: string; debt: string };

export function refusalIn(error: unknown): Refusal | null {
  const { code, message } = postgresError(error);
  return code === 'HB001' ? (JSON.parse(message) as Refusal) : null;
}
