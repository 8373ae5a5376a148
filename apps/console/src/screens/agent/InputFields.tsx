import type { ReactNode } from 'react';
import { fieldRefusal } from '../../api/problem.ts';
import { t } from '../../language/translate.ts';
import { ChoiceField, LongField, TextField } from '../../ui/fields.tsx';
import type { FormValues } from '../../ui/Form.tsx';
import { assemble, readField, readJson, type Reading, type SchemaField, type Unreadable } from './schema-fields.ts';

const FAULTS: Record<Unreadable, string> = {
  not_a_number: t('Enter a number.'),
  ambiguous_comma: t('A comma could mark decimals or thousands. Use a point and no commas.'),
  inexact_number: t('This number is too large to send exactly.'),
  not_json: t('This is not valid JSON.'),
};

/** By position, since a property's name may hold a dot or anything else. */
const nameOf = (index: number): string => `input${index}`;
const pathOf = ({ steps }: SchemaField): string => ['input', ...steps].join('.');

function valueOf(reading: Reading, path: string): unknown {
  if ('fault' in reading) throw fieldRefusal(path, FAULTS[reading.fault]);
  return reading.value;
}

/** The JSON that was typed into the field at `path`. */
export function jsonIn(text: string, path: string): unknown {
  return valueOf(readJson(text), path);
}

export function initialValues(fields: SchemaField[]): FormValues {
  return Object.fromEntries(fields.map(({ initial }, index) => [nameOf(index), initial]));
}

export function inputOf(fields: SchemaField[], values: FormValues): unknown {
  const read = fields.map((field, index) => valueOf(readField(field, String(values[nameOf(index)])), pathOf(field)));
  return assemble(fields, read);
}

function choiceLabel(choice: unknown): string {
  if (typeof choice === 'boolean') return choice ? t('Yes') : t('No');
  return typeof choice === 'string' ? choice : JSON.stringify(choice);
}

function InputField({ field, name }: { field: SchemaField; name: string }): ReactNode {
  const { kind, title = t('Input'), description, required, choices } = field;
  const label = required ? title : t('{{label}} (optional)', { label: title });
  const shared = { name, path: pathOf(field), label, description, required };
  switch (kind) {
    case 'choice':
      return (
        <ChoiceField {...shared} options={{ '': '', ...Object.fromEntries(choices.map(choiceLabel).entries()) }} />
      );
    case 'number':
    case 'line':
      return <TextField {...shared} />;
    case 'text':
      return <LongField {...shared} />;
    case 'lines':
      return <LongField {...shared} placeholder={t('One on each line')} />;
    case 'json':
      return <LongField {...shared} code placeholder="JSON" />;
  }
}

export function InputFields({ fields }: { fields: SchemaField[] }): ReactNode {
  return fields.map((field, index) => <InputField key={nameOf(index)} name={nameOf(index)} field={field} />);
}
