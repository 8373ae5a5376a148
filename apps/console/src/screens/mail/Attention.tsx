import { type Attention as List, ATTENTION_KINDS } from '@a2a-hub/contracts/attention';
import { Stack } from '@mantine/core';
import type { ReactNode } from 'react';
import { LIVE_MS, useApi } from '../../api/queries.ts';
import { useSession } from '../../api/session.ts';
import { worded } from '../../language/reasons.ts';
import { t } from '../../language/translate.ts';
import { ButtonTo, To } from '../../ui/links.tsx';
import { Empty, Loaded } from '../../ui/Loaded.tsx';
import { Page, Section } from '../../ui/Page.tsx';
import { KINDS } from './kinds.ts';

function pathOf(url: string): string {
  const { pathname, hash } = new URL(url);
  return pathname + hash;
}

/** A section for each kind that the list has. */
export function AttentionSections({ items }: List): ReactNode {
  return ATTENTION_KINDS.filter((kind) => items.some((item) => item.kind === kind)).map((kind) => (
    <Section key={kind} title={KINDS[kind]}>
      <Stack gap="xs" align="start" className="prose">
        {items
          .filter((item) => item.kind === kind)
          .map((item) => (
            <To key={item.subject_id} to={pathOf(item.url)}>
              {worded(item)}
            </To>
          ))}
      </Stack>
    </Section>
  ));
}

export default function Attention(): ReactNode {
  const { hub, me } = useSession();
  const list = useApi<List>('/attention', {}, { refetchInterval: 3 * LIVE_MS });
  const choose = hub.mail && me?.user?.email && <ButtonTo to="/mail" label={t('Your mail')} />;
  return (
    <Page title={t('Needs you')} actions={choose}>
      <Loaded query={list}>
        {({ items }) =>
          items.length > 0 ? <AttentionSections items={items} /> : <Empty title={t('Nothing needs you now.')} />
        }
      </Loaded>
    </Page>
  );
}
