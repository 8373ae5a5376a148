import type { Attention } from '@a2a-hub/contracts/attention';
import type { ReactNode } from 'react';
import { useApi } from '../../api/queries.ts';
import { AttentionSections } from './Attention.tsx';

/** The open invitations to the signed-in person's address. */
export function Invited(): ReactNode {
  const items = useApi<Attention>('/attention').data?.items ?? [];
  return <AttentionSections items={items.filter(({ kind }) => kind === 'invitation')} />;
}
