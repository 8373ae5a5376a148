import { textOfFile } from '@a2a-hub/contracts/documents';
import { LIMITS } from '@a2a-hub/contracts/limits';
import { Checkbox, Stack } from '@mantine/core';
import type { ReactNode } from 'react';
import { fieldRefusal } from '../../api/problem.ts';
import { t } from '../../language/translate.ts';
import { prettyJson } from '../../ui/Code.tsx';
import { ChoiceField, LongField, TextField } from '../../ui/fields.tsx';
import { chosenFiles, FileChooser, FileField, isUnfinished, tooLarge } from '../../ui/FileField.tsx';
import { type FormValues, useEnclosingForm } from '../../ui/Form.tsx';
import {
  assemble,
  readField,
  readJson,
  type Reading,
  type SchemaField,
  textsFor,
  type Unreadable,
  withoutIdleGroups,
} from './schema-fields.ts';

const FAULTS: Record<Unreadable, string> = {
  not_a_number: t('Enter a number.'),
  ambiguous_comma: t('A comma could mark decimals or thousands. Use a point and no commas.'),
  inexact_number: t('This number is too large to send exactly.'),
  not_json: t('This is not valid JSON.'),
};

/** By position, since a property's name may hold a dot or anything else. */
const nameOf = (index: number): string => `input${index}`;
const pathOf = ({ steps }: SchemaField): string => ['input', ...steps].join('.');

const isChosen = ({ file }: SchemaField): boolean => file !== undefined && file.as !== 'text';

function valueOf(reading: Reading, path: string): unknown {
  if ('fault' in reading) throw fieldRefusal(path, FAULTS[reading.fault]);
  return reading.value;
}

/** The JSON that was typed into the field at `path`. */
export function jsonIn(text: string, path: string): unknown {
  return valueOf(readJson(text), path);
}

function asValues(texts: string[]): FormValues {
  return Object.fromEntries(texts.map((text, index) => [nameOf(index), text]));
}

export function initialValues(fields: SchemaField[]): FormValues {
  return asValues(fields.map(({ initial }) => initial));
}

export function inputOf(fields: SchemaField[], values: FormValues): unknown {
  const texts = withoutIdleGroups(
    fields,
    fields.map((_field, index) => String(values[nameOf(index)])),
  );
  for (const [index, field] of fields.entries()) if (isChosen(field)) chosenFiles(texts[index], pathOf(field));
  const read = fields.map((field, index) => valueOf(readField(field, texts[index]!), pathOf(field)));
  return assemble(fields, read);
}

function choiceLabel(choice: unknown): string {
  if (typeof choice === 'boolean') return choice ? t('Yes') : t('No');
  return typeof choice === 'string' ? choice : JSON.stringify(choice);
}

/** Fills a text field from a file. */
function TextLoader({ name, accept }: { name: string; accept: string }): ReactNode {
  const form = useEnclosingForm();
  async function load(file: File): Promise<void> {
    const fault = tooLarge(file, LIMITS.inlineFileBytes);
    if (fault) return form.setFieldError(name, fault);
    try {
      form.setFieldValue(name, textOfFile(new Uint8Array(await file.arrayBuffer())));
    } catch {
      form.setFieldError(name, t('This file is not UTF-8 text. Save it as UTF-8.'));
    }
  }
  return <FileChooser label={t('Choose a file')} accept={accept} onChoose={([file]) => file && void load(file)} />;
}

function InputField({ field, name }: { field: SchemaField; name: string }): ReactNode {
  const { kind, title = t('Input'), description, required, choices } = field;
  const label = required ? title : t('{{label}} (optional)', { label: title });
  const shared = { name, path: pathOf(field), label, description, required };
  if (field.file?.as === 'text') {
    return (
      <Stack gap={6}>
        <LongField {...shared} />
        <TextLoader name={name} accept={field.file.mediaType} />
      </Stack>
    );
  }
  if (field.file) {
    const { as, mediaType } = field.file;
    const accept = mediaType === 'application/octet-stream' ? undefined : mediaType;
    return <FileField {...shared} accept={accept} multiple={kind === 'lines'} base64={as === 'base64'} />;
  }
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

/** With `optional`, nothing need be typed, as when files are attached. */
export function InputFields({ fields, optional }: { fields: SchemaField[]; optional?: boolean }): ReactNode {
  return fields.map((field, index) => (
    <InputField key={nameOf(index)} name={nameOf(index)} field={optional ? { ...field, required: false } : field} />
  ));
}

/** Carries what was typed from the fields to JSON and back. It stays where it is rather than lose any of it. */
export function JsonSwitch({ fields, sample }: { fields: SchemaField[]; sample: string }): ReactNode {
  const form = useEnclosingForm();
  const { values } = form;
  const untouched = initialValues(fields);

  function toJson(): void {
    for (const [index, field] of fields.entries()) {
      if (isChosen(field) && isUnfinished(values[nameOf(index)])) return;
      const reading = readField(field, String(values[nameOf(index)]));
      if ('fault' in reading) return form.setFieldError(nameOf(index), FAULTS[reading.fault]);
    }
    const typed = Object.keys(untouched).some((name) => values[name] !== untouched[name]);
    form.setValues({ asJson: true, json: typed ? prettyJson(inputOf(fields, values) ?? '') : sample });
  }

  function toFields(): void {
    const json = String(values.json);
    if (json === sample || !json.trim()) return form.setValues({ asJson: false });
    const reading = readJson(json);
    if ('fault' in reading) return form.setFieldError('json', FAULTS[reading.fault]);
    const texts = textsFor(fields, reading.value);
    if (texts) form.setValues({ ...asValues(texts), asJson: false });
    else form.setFieldError('json', t('The fields cannot hold all of this JSON. Send it as it is, or clear it.'));
  }
  const asJson = values.asJson === true;
  return <Checkbox label={t('Write the input as JSON')} checked={asJson} onChange={asJson ? toFields : toJson} />;
}
