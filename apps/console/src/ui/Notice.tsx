import { Group, Text } from '@mantine/core';
import type { ReactNode } from 'react';

export type Tone = 'good' | 'busy' | 'warn' | 'bad' | 'plain';

interface NoticeProps {
  tone: Tone;
  title?: string;
  actions?: ReactNode;
  children?: ReactNode;
}

export function Notice({ tone, title, actions, children }: NoticeProps): ReactNode {
  return (
    <Group className="notice toned" data-tone={tone} role={tone === 'bad' ? 'alert' : 'status'} justify="space-between">
      <div style={{ flex: '1 1 22rem' }}>
        {title && <Text fw={600}>{title}</Text>}
        {children}
      </div>
      {actions && <Group gap="xs">{actions}</Group>}
    </Group>
  );
}

export function Tag({ tone = 'plain', children }: { tone?: Tone; children: ReactNode }): ReactNode {
  return (
    <span className="tag toned" data-tone={tone}>
      {children}
    </span>
  );
}

export function Tags({ of, most = Infinity }: { of: string[]; most?: number }): ReactNode {
  return (
    <Group gap={6}>
      {of.slice(0, most).map((tag) => (
        <Tag key={tag}>{tag}</Tag>
      ))}
      {of.length > most && <Tag>+{of.length - most}</Tag>}
    </Group>
  );
}
