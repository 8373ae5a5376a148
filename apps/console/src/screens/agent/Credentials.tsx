import type { ReactNode } from 'react';
import { t } from '../../language/translate.ts';
import { given, TextField } from '../../ui/fields.tsx';
import type { FormValues } from '../../ui/Form.tsx';

const PREFIX = 'credential:';

/** Such a field is never saved in a draft. */
export function isCredential(field: string): boolean {
  return field.startsWith(PREFIX);
}

export function blankCredentials(headers: string[]): Record<string, string> {
  return Object.fromEntries(headers.map((name) => [PREFIX + name, '']));
}

export function credentialsOf(headers: string[], values: FormValues): Record<string, string | undefined> | undefined {
  if (headers.length === 0) return undefined;
  return Object.fromEntries(headers.map((name) => [name, given(String(values[PREFIX + name] ?? ''))]));
}

/** A field for each header that the agent wants from its requesters. */
export function CredentialFields({ headers }: { headers: string[] }): ReactNode {
  return headers.map((name) => (
    <TextField
      key={name}
      name={PREFIX + name}
      path={`credentials.${name}`}
      type="password"
      autoComplete="new-password"
      label={name}
      description={t('Only this agent gets it, and it is erased when the task ends.')}
    />
  ));
}
