import { readFileAddress } from '@a2a-hub/contracts/file-parts';
import type { HubFile } from '@a2a-hub/contracts/files';
import type { HubInfo } from '@a2a-hub/contracts/identity';
import { LIMITS } from '@a2a-hub/contracts/limits';
import { Button, CloseButton, Group, Input, Progress, Stack, Text } from '@mantine/core';
import { Paperclip } from 'lucide-react';
import { type ReactNode, useEffect, useEffectEvent, useId, useRef, useState } from 'react';
import { path as apiPath, upload } from '../api/client.ts';
import { fieldRefusal } from '../api/problem.ts';
import { queryClient, useApi } from '../api/queries.ts';
import { fileSize } from '../language/format.ts';
import { t } from '../language/translate.ts';
import { useEnclosingForm } from './Form.tsx';
import { detailOf, headlineOf } from './Problem.tsx';

/** A field's value has a line for each file: its address, or its bytes in base64. This line stands for one on its way. */
const UNFINISHED = '…';

const linesOf = (value: unknown): string[] => (typeof value === 'string' ? value.split('\n').filter(Boolean) : []);

export function isUnfinished(value: unknown): boolean {
  return linesOf(value).includes(UNFINISHED);
}

/** The value's lines, once every file has arrived. */
export function chosenFiles(value: unknown, path: string): string[] {
  if (isUnfinished(value)) throw fieldRefusal(path, t('Wait until the upload has finished.'));
  return linesOf(value);
}

function base64Of(file: File): Promise<string> {
  const reader = new FileReader();
  return new Promise((resolve, reject) => {
    reader.addEventListener('load', () => resolve((reader.result as string).replace(/^.*?base64,|^data:$/, '')));
    reader.addEventListener('error', () => reject(reader.error as Error));
    reader.readAsDataURL(file);
  });
}

export function tooLarge(file: File, mostBytes: number): string | undefined {
  return file.size > mostBytes
    ? t('{{name}} is larger than {{size}}.', { name: file.name, size: fileSize(mostBytes) })
    : undefined;
}

interface ChooserProps {
  label: string;
  accept?: string | undefined;
  multiple?: boolean | undefined;
  disabled?: boolean;
  onChoose: (files: File[]) => void;
  /** The id of the file input, for a label. */
  id?: string;
  control?: object;
}

/** A button that opens the browser's own picker. */
export function FileChooser({ label, onChoose, id, control, disabled, ...kinds }: ChooserProps): ReactNode {
  const input = useRef<HTMLInputElement>(null);
  return (
    <>
      <input
        {...kinds}
        id={id}
        ref={input}
        type="file"
        hidden
        disabled={disabled}
        onChange={({ target }) => {
          onChoose([...(target.files ?? [])]);
          target.value = '';
        }}
      />
      <Button
        {...control}
        variant="default"
        size="xs"
        w="fit-content"
        disabled={disabled}
        leftSection={<Paperclip size={14} />}
        onClick={() => input.current?.click()}
      >
        {label}
      </Button>
    </>
  );
}

function FileRow({ name, size, remove }: { name: string; size: string; remove: () => void }): ReactNode {
  return (
    <Group gap="xs" wrap="nowrap">
      <Text truncate flex={1} miw={0}>
        {name}
      </Text>
      <Text size="xs" c="dimmed">
        {size}
      </Text>
      <CloseButton size="sm" aria-label={t('Remove {{name}}', { name })} onClick={remove} />
    </Group>
  );
}

/** The hub is asked for the name, so that a file also shows in a form that was kept as a draft. */
function Chosen({
  line,
  ownName,
  remove,
}: {
  line: string;
  ownName: string | undefined;
  remove: () => void;
}): ReactNode {
  const id = readFileAddress(line)?.fileId;
  const file = useApi<HubFile>(apiPath`/files/${id}`, {}, { enabled: id !== undefined }).data;
  return (
    <FileRow name={file?.filename ?? ownName ?? t('File')} size={file ? fileSize(file.size) : ''} remove={remove} />
  );
}

interface FileFieldProps extends Pick<ChooserProps, 'accept' | 'multiple'> {
  name: string;
  path: string;
  label: string;
  description?: string | undefined;
  required?: boolean;
  /** The value holds the bytes themselves, and nothing is uploaded. */
  base64?: boolean;
}

/** Uploads each file as soon as it is chosen, and shows how far it has come. */
export function FileField({ name, path, label, description, required, base64, ...kinds }: FileFieldProps): ReactNode {
  const form = useEnclosingForm();
  const id = useId();
  const hubLimit = useApi<HubInfo>('/hub', {}, { staleTime: 60_000 }).data?.file_max_bytes ?? Infinity;
  const [moving, setMoving] = useState<{ file: File; sent: number }>();
  const [ownNames] = useState(() => new Map<string, string>());
  const stop = useRef<AbortController>(null);
  const current = (): string[] => linesOf(form.getValues()[name]).filter((line) => line !== UNFINISHED);
  const set = (lines: string[]): void => form.setFieldValue(name, lines.join('\n'));

  // An upload ends with the screen, so one that a draft remembers will never finish.
  const forgetUnfinished = useEffectEvent(() => set(current()));
  useEffect(() => {
    forgetUnfinished();
    return () => stop.current?.abort();
  }, []);

  async function lineFor(file: File, signal: AbortSignal): Promise<string> {
    if (base64) return base64Of(file);
    const stored = await upload(file, signal, (sent) => setMoving({ file, sent }));
    queryClient.setQueryData([apiPath`/files/${stored.file_id}`, {}], stored);
    return stored.url;
  }

  async function take(files: File[]): Promise<void> {
    const { signal } = (stop.current = new AbortController());
    let fault = files.map((file) => tooLarge(file, base64 ? LIMITS.inlineFileBytes : hubLimit)).find(Boolean);
    try {
      for (const file of fault ? [] : files) {
        setMoving({ file, sent: 0 });
        set([...current(), UNFINISHED]);
        const line = await lineFor(file, signal);
        ownNames.set(line, file.name);
        set([...(kinds.multiple ? current() : []), line]);
      }
    } catch (error) {
      if (!signal.aborted) fault = detailOf(error as Error) ?? headlineOf(error as Error);
    }
    set(current());
    setMoving(undefined);
    if (fault) form.setFieldError(name, fault);
  }

  const lines = linesOf(form.values[name]);
  // The form finds a missing value, and the place for an error, by these.
  const control = {
    name,
    value: lines.length > 0 ? 'chosen' : '',
    'data-api-path': path,
    'data-required': required || undefined,
  };
  return (
    <Input.Wrapper id={id} label={label} description={description} error={form.errors[name]}>
      <Stack gap={6} my={4}>
        {lines.map(
          (line, index) =>
            line !== UNFINISHED && (
              <Chosen
                key={index}
                line={line}
                ownName={ownNames.get(line)}
                remove={() => set(lines.toSpliced(index, 1))}
              />
            ),
        )}
        {moving && (
          <div>
            <FileRow
              name={moving.file.name}
              size={`${fileSize(moving.sent)} / ${fileSize(moving.file.size)}`}
              remove={() => stop.current?.abort()}
            />
            <Progress
              size="sm"
              aria-label={t('Upload')}
              value={Math.floor((100 * moving.sent) / (moving.file.size || 1))}
            />
          </div>
        )}
        <FileChooser
          {...kinds}
          id={id}
          control={control}
          disabled={moving !== undefined}
          label={kinds.multiple ? t('Choose files') : t('Choose a file')}
          onChoose={(files) => void take(files)}
        />
      </Stack>
    </Input.Wrapper>
  );
}
