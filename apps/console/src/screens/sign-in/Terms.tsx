import type { ReactNode } from 'react';
import { fieldRefusal } from '../../api/problem.ts';
import { useSession } from '../../api/session.ts';
import { t } from '../../language/translate.ts';
import { CheckField } from '../../ui/fields.tsx';
import { Form, type FormProps, type FormValues } from '../../ui/Form.tsx';
import { OutsideLink } from '../../ui/links.tsx';

interface Props<Values> extends Pick<FormProps<Values, unknown>, 'initial' | 'submit' | 'onDone'> {
  label: string;
  children?: ReactNode;
}

/** A form that signs a person up. Where the hub has terms, it is not sent until they are accepted. */
export function FormWithTerms<Values extends FormValues>({
  initial,
  submit,
  children,
  label,
  onDone,
}: Props<Values>): ReactNode {
  const { terms_url: url } = useSession().hub;
  async function submitAccepted({ terms, ...values }: FormValues): Promise<unknown> {
    if (url && !terms) throw fieldRefusal('terms', t('Accept the terms to go on.'));
    return submit(values as Values);
  }
  return (
    <Form<FormValues, unknown>
      initial={{ ...initial, terms: false }}
      submit={submitAccepted}
      label={label}
      onDone={onDone}
    >
      {children}
      {url && <OutsideLink url={url}>{t('Read the terms of service')}</OutsideLink>}
      {url && <CheckField name="terms" label={t('I accept the terms of service')} />}
    </Form>
  );
}
