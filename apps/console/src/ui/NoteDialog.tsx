import type { ReactNode } from 'react';
import { post } from '../api/client.ts';
import type { Look } from './Action.tsx';
import { FormDialog } from './Dialog.tsx';
import { LongField } from './fields.tsx';

interface NoteDialogProps extends Look {
  route: string;
  /** The one field of the request's body, and its label. */
  field: [name: string, label: string];
  about?: string;
  initial?: string;
  optional?: boolean;
  danger?: boolean;
}

/** Posts one written text: a reason, a statement or a reply. */
export function NoteDialog({ route, field, initial = '', optional, ...dialog }: NoteDialogProps): ReactNode {
  const [name, label] = field;
  return (
    <FormDialog {...dialog} initial={{ [name]: initial }} submit={(body) => post(route, body)}>
      <LongField name={name} label={label} rows={4} required={!optional} />
    </FormDialog>
  );
}
