import { Checkbox, NativeSelect, SimpleGrid, Stack, Textarea, TextInput, type TextInputProps } from '@mantine/core';
import type { ReactNode } from 'react';
import { t } from '../language/translate.ts';
import { optionsOf } from './Filters.tsx';
import { useEnclosingForm } from './Form.tsx';

interface FieldProps {
  name: string;
  /** The field's path in the API's errors, where that is not its name. */
  path?: string;
  label: string;
  description?: string;
  placeholder?: string;
  required?: boolean;
}

function useField({ name, path = name, ...shown }: FieldProps): object {
  // A dialog gives the focus to the first control with `data-autofocus`.
  const marks = { 'data-api-path': path, 'data-autofocus': true };
  return { ...shown, ...useEnclosingForm().getInputProps(name), ...marks, name, withAsterisk: false };
}

export function TextField(props: FieldProps & Pick<TextInputProps, 'type' | 'inputMode' | 'autoComplete'>): ReactNode {
  return <TextInput autoComplete="off" {...useField(props)} />;
}

export function AmountField(props: FieldProps): ReactNode {
  return <TextField inputMode="decimal" {...props} />;
}

export function LongField({ code, rows = 3, ...props }: FieldProps & { code?: boolean; rows?: number }): ReactNode {
  const classNames = { input: code ? 'mono' : undefined };
  return <Textarea rows={rows} resize="vertical" spellCheck={!code} classNames={classNames} {...useField(props)} />;
}

export function ChoiceField({ options, ...props }: FieldProps & { options: Record<string, string> }): ReactNode {
  // The blank option comes first, though an object lists keys such as "0" before it.
  const data = optionsOf(options).toSorted((a, b) => Number(a.value !== '') - Number(b.value !== ''));
  return <NativeSelect data={data} {...useField(props)} />;
}

export function CheckField({ name, ...shown }: FieldProps): ReactNode {
  const input = useEnclosingForm().getInputProps(name, { type: 'checkbox' });
  return <Checkbox {...shown} name={name} data-api-path={name} aria-invalid={Boolean(input.error)} {...input} />;
}

export function ChecksField({ name, label, options }: FieldProps & { options: Record<string, string> }): ReactNode {
  return (
    <Checkbox.Group label={label} {...useEnclosingForm().getInputProps(name)}>
      <Stack gap="xs" my={6}>
        {optionsOf(options).map((option) => (
          <Checkbox key={option.value} {...option} name={name} data-api-path={name} />
        ))}
      </Stack>
    </Checkbox.Group>
  );
}

/** Fields side by side. */
export function FieldRow({ children }: { children: ReactNode[] }): ReactNode {
  return <SimpleGrid cols={children.length}>{children}</SimpleGrid>;
}

/** `amount` and `currency`, under the API's path `within` if they are not at the top. */
export function MoneyFields({ label = t('Amount'), within }: { label?: string; within?: string }): ReactNode {
  return (
    <FieldRow>
      <AmountField name="amount" path={within && `${within}.amount`} label={label} required />
      <TextField name="currency" path={within && `${within}.currency`} label={t('Currency')} required />
    </FieldRow>
  );
}

/** What was typed, or undefined for a field that was left empty. */
export function given(text: string): string | undefined {
  return text.trim() || undefined;
}

/** Items separated by line breaks, or by commas or semicolons of either width. */
export function itemsOf(text: string): string[] {
  return text.split(/[\n,，、;；]/).flatMap((item) => given(item) ?? []);
}
