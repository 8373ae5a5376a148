import { ATTENTION_KINDS } from '@a2a-hub/contracts/attention';
import type { MailChoices } from '@a2a-hub/contracts/mail';
import type { ReactNode } from 'react';
import { useLocation } from 'react-router';
import { patch } from '../../api/client.ts';
import { useApi } from '../../api/queries.ts';
import { useSession } from '../../api/session.ts';
import { LANGUAGES } from '../../language/choice.ts';
import { language, t } from '../../language/translate.ts';
import { announce } from '../../ui/Action.tsx';
import { ChecksField, ChoiceField } from '../../ui/fields.tsx';
import { Form } from '../../ui/Form.tsx';
import { Loaded } from '../../ui/Loaded.tsx';
import { Page, Section } from '../../ui/Page.tsx';
import { KINDS } from './kinds.ts';
import { factIn } from './link-facts.ts';

const { report: _forOperators, ...TENANT_KINDS } = KINDS;

const allBut = (kinds: string[]): string[] => ATTENTION_KINDS.filter((kind) => !kinds.includes(kind));

/** The signed-in person's choices, or with a token those of the address that it was mailed to. */
export default function Choices(): ReactNode {
  const token = useLocation().hash.slice(1) || undefined;
  const route = token ? '/mail/choices' : '/me/mail';
  const { me } = useSession();
  const isOperator = token ? factIn(token, 'role') === 'operator' : me?.user?.is_operator;
  return (
    <Page narrow title={t('Your mail')} about={t('The console lists what needs you, whatever you choose here.')}>
      <Section>
        <Loaded query={useApi<MailChoices>(route, { token })}>
          {(stored) => (
            <Form
              initial={{ wanted: allBut(stored.muted), language: stored.language ?? language }}
              submit={({ wanted, ...chosen }) => patch(route, { token, muted: allBut(wanted), ...chosen })}
              label={t('Save')}
              onDone={() => announce(t('Your choice is saved.'))}
            >
              <ChecksField name="wanted" label={t('Mail me about')} options={isOperator ? KINDS : TENANT_KINDS} />
              <ChoiceField name="language" label={t('Language of the mails')} options={LANGUAGES} />
            </Form>
          )}
        </Loaded>
      </Section>
    </Page>
  );
}
