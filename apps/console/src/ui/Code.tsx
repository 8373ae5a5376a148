import { ActionIcon, Box, Stack, Text } from '@mantine/core';
import { useClipboard } from '@mantine/hooks';
import { Check, Copy } from 'lucide-react';
import type { ReactNode } from 'react';
import { t } from '../language/translate.ts';
import { Notice } from './Notice.tsx';

/** A browser takes seconds to lay out megabytes of text. */
const SHOWN_CHARACTERS = 100_000;

export function clipped(text: string): string {
  if (text.length <= SHOWN_CHARACTERS) return text;
  return `${text.slice(0, SHOWN_CHARACTERS)}\n\n${t('… Only the start is shown. Copy or download it to get the rest.')}`;
}

export function prettyJson(value: unknown): string {
  return JSON.stringify(value, null, 2);
}

export function Code({ children }: { children: string }): ReactNode {
  const { copy, copied } = useClipboard();
  return (
    <Box pos="relative">
      <pre className="code mono" tabIndex={0}>
        {clipped(children)}
      </pre>
      <ActionIcon
        variant="default"
        pos="absolute"
        top={7}
        right={7}
        aria-label={copied ? t('Copied') : t('Copy')}
        onClick={() => copy(children)}
      >
        {copied ? <Check size={14} /> : <Copy size={14} />}
      </ActionIcon>
    </Box>
  );
}

export function Secret({ label, children }: { label: string; children: string }): ReactNode {
  return (
    <Stack gap="xs">
      <Text fw={600}>{label}</Text>
      <Code>{children}</Code>
      <Notice tone="warn">{t('Copy it now. It is shown only this once.')}</Notice>
    </Stack>
  );
}
