import type { Tenant } from '@a2a-hub/contracts/tenants';
import { Group } from '@mantine/core';
import type { ReactNode } from 'react';
import { patch, path } from '../../api/client.ts';
import { useApi } from '../../api/queries.ts';
import { useSession } from '../../api/session.ts';
import { LANGUAGES } from '../../language/choice.ts';
import { NONE } from '../../language/format.ts';
import { language, t } from '../../language/translate.ts';
import { FormDialog } from '../../ui/Dialog.tsx';
import { ChoiceField, given, TextField } from '../../ui/fields.tsx';
import { Tag } from '../../ui/Notice.tsx';
import { Section } from '../../ui/Page.tsx';

/** A tenant's contact address, on a hub that sends mail. */
export function Contact({ tenantId }: { tenantId: string }): ReactNode {
  const { hub, can, isOperator } = useSession();
  const route = path`/tenants/${tenantId}`;
  const tenant = useApi<Tenant>(route, {}, { enabled: hub.mail === true }).data;
  if (!hub.mail || !tenant) return null;
  const { contact_email: email, contact_email_confirmed: confirmed } = tenant;
  const change = (isOperator || can('admin')) && (
    <FormDialog
      look="small"
      label={t('Set the address')}
      confirm={t('Save')}
      initial={{ contact_email: email ?? '', contact_language: tenant.contact_language ?? language }}
      submit={(values) => patch(route, { ...values, contact_email: given(values.contact_email) ?? null })}
    >
      <TextField name="contact_email" inputMode="email" label={t('Email (optional)')} />
      <ChoiceField name="contact_language" label={t('Language of the mails')} options={LANGUAGES} />
    </FormDialog>
  );
  return (
    <Section title={t('Contact address')} about={t('It is mailed whatever needs this tenant.')} actions={change}>
      <Group gap="xs" className="prose">
        {email ?? NONE}
        {email && !confirmed && <Tag tone="warn">{t('Not confirmed: open the link that was mailed to it')}</Tag>}
      </Group>
    </Section>
  );
}
