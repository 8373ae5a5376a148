import { Button } from '@mantine/core';
import { type ReactNode, useState } from 'react';
import { post } from '../../api/client.ts';
import { useSession } from '../../api/session.ts';
import { language, t } from '../../language/translate.ts';
import { TextField } from '../../ui/fields.tsx';
import { Form } from '../../ui/Form.tsx';
import { Notice } from '../../ui/Notice.tsx';

/** Asks for a sign-in link, which leads on to `next` in whichever browser opens it. */
export function ByMail({ next }: { next: string }): ReactNode {
  const [sentTo, setSentTo] = useState<string>();
  if (!useSession().hub.mail_sign_in) return null;
  if (sentTo) {
    const again = (
      <Button variant="default" size="xs" onClick={() => setSentTo(undefined)}>
        {t('Back')}
      </Button>
    );
    return (
      <Notice tone="good" title={t('Check your mail')} actions={again}>
        {t(
          'Open the link that is on its way to {{email}}. If you have asked several times, use the last one that came.',
          { email: sentTo },
        )}
      </Notice>
    );
  }
  return (
    <Form
      initial={{ email: '' }}
      submit={({ email }) => post('/sign-in-links', { email, next, language }).then(() => email.trim())}
      label={t('Mail me a link')}
      onDone={setSentTo}
    >
      <TextField name="email" inputMode="email" autoComplete="email" label={t('Email')} required />
    </Form>
  );
}
