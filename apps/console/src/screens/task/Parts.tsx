import type { Part } from '@a2a-hub/contracts/content';
import { Group, Stack, Text } from '@mantine/core';
import { Paperclip } from 'lucide-react';
import type { ReactNode } from 'react';
import { t } from '../../language/translate.ts';
import { clipped, Code, prettyJson } from '../../ui/Code.tsx';
import { Download } from '../../ui/download.tsx';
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

/** Nothing that an agent sends is rendered as a page, an image or a script: it is text, a link or a download. */
function PartView({ part: { text, data, raw, url, filename, mediaType } }: { part: Part }): ReactNode {
  if (text !== undefined) return <Text className="prose">{clipped(text)}</Text>;
  if (raw === undefined && url === undefined) return <Code>{prettyJson(data ?? null)}</Code>;
  return (
    <Group gap="xs">
      <Paperclip size={16} />
      <Text fw={500}>{filename ?? t('File')}</Text>
      <Text c="dimmed">{mediaType}</Text>
      {raw === undefined ? (
        <OutsideLink url={url!} />
      ) : (
        <Download name={filename ?? 'file'} content={() => bytesOf(raw)} />
      )}
    </Group>
  );
}

export function Parts({ of }: { of: Part[] }): ReactNode {
  return (
    <Stack gap="xs">
      {joined(of).map((part, index) => (
        <PartView key={index} part={part} />
      ))}
    </Stack>
  );
}
