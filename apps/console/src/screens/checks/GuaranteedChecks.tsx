import type { Guarantee } from '@a2a-hub/contracts/checks';
import { Stack } from '@mantine/core';
import type { ReactNode } from 'react';
import { t } from '../../language/translate.ts';
import { AgentLink } from '../../ui/links.tsx';

export function GuaranteedChecks({ of: { schema, judges } }: { of: Guarantee }): ReactNode {
  return (
    <Stack gap={2} align="start">
      {schema && <span>{t("Any requester's JSON Schema")}</span>}
      {judges.map((id) => (
        <AgentLink key={id} id={id} />
      ))}
    </Stack>
  );
}
