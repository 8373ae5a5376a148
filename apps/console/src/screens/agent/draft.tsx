import { readSessionStorageValue } from '@mantine/hooks';
import { useEffect } from 'react';
import { type FormValues, useEnclosingForm } from '../../ui/Form.tsx';
import { isCredential } from './Credentials.tsx';

/** What was typed into a form earlier in this tab. It outlasts a visit to the wallet, and a payment at Stripe. */
export function savedDraft(key: string): FormValues {
  return readSessionStorageValue<FormValues>({ key, defaultValue: {} });
}

export function dropDraft(key: string): void {
  sessionStorage.removeItem(key);
}

/** Saves the values of the enclosing form that differ from a blank form's. */
export function KeepDraft({ name, blank }: { name: string; blank: FormValues }): null {
  const typed = Object.entries(useEnclosingForm().values).filter(
    ([field, value]) => value !== blank[field] && !isCredential(field),
  );
  const draft = JSON.stringify(Object.fromEntries(typed));
  useEffect(() => {
    try {
      sessionStorage.setItem(name, draft);
    } catch {
      // Too large to keep. An older draft must not come back in its place.
      dropDraft(name);
    }
  }, [name, draft]);
  return null;
}
