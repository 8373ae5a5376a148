import { toParts } from '@a2a-hub/contracts/content';
import type { ReactNode } from 'react';
import { t } from '../../language/translate.ts';
import { chosenFiles, FileField } from '../../ui/FileField.tsx';
import type { FormValues } from '../../ui/Form.tsx';

/** No field of the API has this path, so only the form's own complaints stand here. */
const PATH = 'attachments';

/** Files that go beside whatever else is typed. */
export function Attachments({ required }: { required?: boolean }): ReactNode {
  const label = required ? t('Files') : t('{{label}} (optional)', { label: t('Files') });
  return <FileField name="attachments" path={PATH} label={label} required={required} multiple />;
}

/** The input with a part for each attached file. It is undefined when nothing was typed. */
export function withAttachments(input: unknown, values: FormValues): unknown {
  const files = chosenFiles(values.attachments, PATH).map((url) => ({ url }));
  return files.length === 0 ? input : { parts: [...(input === undefined ? [] : toParts(input)), ...files] };
}
