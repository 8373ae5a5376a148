import type { ConfirmedContact } from '@a2a-hub/contracts/mail';
import { Text } from '@mantine/core';
import { type ReactNode, useState } from 'react';
import { useLocation } from 'react-router';
import { post } from '../../api/client.ts';
import { t } from '../../language/translate.ts';
import { Form } from '../../ui/Form.tsx';
import { Notice } from '../../ui/Notice.tsx';
import { Page, Section } from '../../ui/Page.tsx';
import { factIn } from './link-facts.ts';

export default function Confirm(): ReactNode {
  const token = useLocation().hash.slice(1);
  const [confirmed, setConfirmed] = useState<ConfirmedContact>();
  return (
    <Page narrow title={t('Contact address')}>
      {confirmed ? (
        <Notice tone="good">
          {t('This address now gets the mail of “{{name}}”.', { name: confirmed.tenant_name })}
        </Notice>
      ) : (
        <Section>
          <Form
            initial={{}}
            submit={() => post<ConfirmedContact>('/mail/confirmations', { token })}
            label={t('Confirm the address')}
            onDone={setConfirmed}
          >
            <Text>{factIn(token, 'email')}</Text>
          </Form>
        </Section>
      )}
    </Page>
  );
}
