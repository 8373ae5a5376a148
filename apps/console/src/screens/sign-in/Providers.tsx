import { Button } from '@mantine/core';
import type { ReactNode } from 'react';
import { useSession } from '../../api/session.ts';
import { t } from '../../language/translate.ts';

/** A button for each of the hub's sign-in providers, which sends the browser back to `next`. */
export function Providers({ next }: { next: string }): ReactNode {
  return useSession().hub.providers.map(({ provider, name, url }) => (
    <Button key={provider} component="a" href={`${url}?next=${encodeURIComponent(next)}`} variant="default" size="md">
      {t('Continue with {{name}}', { name })}
    </Button>
  ));
}
