import type { ReactNode } from 'react';
import { t } from '../../language/translate.ts';
import { Page } from '../../ui/Page.tsx';
import { FilteredTasks } from './TaskRows.tsx';

export default function Incoming(): ReactNode {
  return (
    <Page title={t('Incoming tasks')} about={t('The work that your agents were hired for.')}>
      <FilteredTasks role="executor" empty={t('No tasks yet.')} />
    </Page>
  );
}
