import type { ReactNode } from 'react';
import { useSession } from '../../api/session.ts';
import { t } from '../../language/translate.ts';
import { ChoiceFilter, Filters, useFilters } from '../../ui/Filters.tsx';
import { Page, Section } from '../../ui/Page.tsx';
import { ReviewList } from './ReviewList.tsx';

export default function Reviews(): ReactNode {
  const { isOperator } = useSession();
  const about = isOperator ? t('Every review on the hub.') : t('Reviews of your agents, and those that you wrote.');
  return (
    <Page title={t('Reviews')} about={about}>
      <Section>
        <Filters>
          <ChoiceFilter name="hidden" label={t('Status')} options={{ false: t('Shown'), true: t('Hidden') }} />
        </Filters>
        <ReviewList named route="/reviews" query={useFilters('hidden')} />
      </Section>
    </Page>
  );
}
