import type { Part } from '@a2a-hub/contracts/content';
import { type FilePart, filesIn, readFileAddress } from '@a2a-hub/contracts/file-parts';
import type { HubFile } from '@a2a-hub/contracts/files';
import { Group, Stack, Text } from '@mantine/core';
import { Paperclip } from 'lucide-react';
import type { ReactNode } from 'react';
import { path } from '../../api/client.ts';
import { isFinal } from '../../api/problem.ts';
import { useApi } from '../../api/queries.ts';
import { fileSize } from '../../language/format.ts';
import { t } from '../../language/translate.ts';
import { clipped, Code, prettyJson } from '../../ui/Code.tsx';
import { Download, DownloadLink } from '../../ui/download.tsx';
import { OutsideLink } from '../../ui/links.tsx';

/** Text that was streamed in pieces is one text again. */
function joined(parts: Part[]): Part[] {
  const whole: Part[] = [];
  for (const part of parts) {
    const last = whole.at(-1);
    if (last?.text !== undefined && part.text !== undefined) last.text += part.text;
    else whole.push({ ...part });
  }
  return whole;
}

/** A2A allows either alphabet of base64. */
export function bytesOf(base64: string): Uint8Array<ArrayBuffer> {
  return Uint8Array.from(atob(base64.replaceAll('-', '+').replaceAll('_', '/')), (byte) => byte.charCodeAt(0));
}

/** Each costs a request. The addresses of any more are in the data. */
const NAMED_FILES = 50;

type Look = 'main' | 'small';

/** The id of the file, if the address is one of this hub's. */
function hubFileId(url = ''): string | undefined {
  return url.startsWith(`${location.origin}/`) ? readFileAddress(url)?.fileId : undefined;
}

/** Whether the console shows a button for a file in this input or output. */
export function holdsFiles(content: unknown): boolean {
  return filesIn(content).some(({ raw, url }) => raw !== undefined || hubFileId(url));
}

function FileView({ part: { raw, url, filename, mediaType }, look }: { part: FilePart; look: Look }): ReactNode {
  const id = hubFileId(url);
  const { data: file, error } = useApi<HubFile>(path`/files/${id}`, {}, { enabled: id !== undefined });
  const facts = [mediaType ?? file?.media_type, file && fileSize(file.size)].filter(Boolean).join(' · ');
  const label = t('Download');
  return (
    <Group gap="xs">
      <Paperclip size={16} />
      <Text fw={500} className="prose" miw={0}>
        {filename ?? file?.filename ?? t('File')}
      </Text>
      <Text c="dimmed">{facts}</Text>
      {raw !== undefined ? (
        <Download name={filename ?? 'file'} look={look} content={() => bytesOf(raw)} />
      ) : !id ? (
        <OutsideLink url={url!} />
      ) : isFinal(error) ? (
        <Text c="dimmed">{t('This file is no longer available.')}</Text>
      ) : (
        <DownloadLink url={url!} look={look} label={label} />
      )}
    </Group>
  );
}

/** Nothing that an agent sends is rendered as a page, an image or a script: it is text, a link or a download. */
function PartView({ part, look }: { part: Part; look: Look }): ReactNode {
  if (part.text !== undefined) return <Text className="prose">{clipped(part.text)}</Text>;
  if (part.raw !== undefined || part.url !== undefined) return <FileView part={part} look={look} />;
  const named = filesIn([part.data]).filter(({ url }) => hubFileId(url));
  return (
    <>
      {named.slice(0, NAMED_FILES).map((file, index) => (
        <FileView key={index} part={file} look={look} />
      ))}
      <Code>{prettyJson(part.data ?? null)}</Code>
    </>
  );
}

/** `look` is that of the buttons that download files. */
export function Parts({ of, look = 'small' }: { of: Part[]; look?: Look }): ReactNode {
  return (
    <Stack gap="xs">
      {joined(of).map((part, index) => (
        <PartView key={index} part={part} look={look} />
      ))}
    </Stack>
  );
}
