import type { ReactNode } from 'react';
import { t } from '../../language/translate.ts';
import { Loaded } from '../../ui/Loaded.tsx';
import { Notice } from '../../ui/Notice.tsx';
import { Page, Section } from '../../ui/Page.tsx';
import { Steps, useOpening } from './Steps.tsx';

export default function Opening(): ReactNode {
  return (
    <Page title={t('Checklist')}>
      <Loaded query={useOpening()}>
        {({ ready, first_steps, before_opening }) => (
          <>
            <Section title={t('Next steps')}>
              <Steps of={first_steps} />
            </Section>
            {before_opening.length > 0 && (
              <Section
                title={t('Before you open')}
                about={t('Put settings in the environment or in the file .env, and start the hub again.')}
              >
                {ready && <Notice tone="good">{t('The market is ready to open.')}</Notice>}
                <Steps of={before_opening} />
              </Section>
            )}
          </>
        )}
      </Loaded>
    </Page>
  );
}
