import type { RegisteredAgent } from '@a2a-hub/contracts/agents';
import { Button, Divider, FileButton, Group, Stack, Text } from '@mantine/core';
import { FileUp } from 'lucide-react';
import { type DragEvent, type ReactNode, useState } from 'react';
import { post } from '../../api/client.ts';
import { fieldRefusal, isFinal, Refusal } from '../../api/problem.ts';
import { hubSays, t } from '../../language/translate.ts';
import { given, LongField, TextField } from '../../ui/fields.tsx';
import { Form, useEnclosingForm } from '../../ui/Form.tsx';
import { jsonIn } from '../agent/InputFields.tsx';
import { decodeCard, MAX_FILE_BYTES } from './card-file.ts';

export const NO_CARD = { card_url: '', card: '', agent_name: '' };

export interface Draft {
  typed: typeof NO_CARD;
  /** The part of the registration that names the card. */
  source: object;
  /** The listing that the hub would make of it. */
  agent: RegisteredAgent;
}

function sourceOf({ card_url, card, agent_name }: Draft['typed']): object {
  const url = given(card_url);
  if (Boolean(url) === Boolean(given(card))) throw fieldRefusal('card_url', t('Give either an address or a card.'));
  const whole = url && (url.includes('://') ? url : `https://${url}`);
  return { ...(whole ? { card_url: whole } : { card: jsonIn(card, 'card') }), agent_name: given(agent_name) };
}

/** A fault anywhere in the card belongs at the one field that gave the card, with its place in the card. */
function atCardField(refusal: Refusal, field: string): Refusal {
  const { errors = [], detail, code } = refusal.problem;
  if (code === 'name_taken') return fieldRefusal('agent_name', t('That name is taken. Give the agent another here.'));
  if (errors.some(({ path }) => path === 'agent_name')) return refusal;
  const faults = errors.map(({ path, message }) => (path === field ? '' : `${path}: `) + hubSays(message));
  return fieldRefusal(field, faults.join(' ') || detail);
}

async function readCard(typed: Draft['typed']): Promise<Draft> {
  const source = sourceOf(typed);
  const agent = await post<RegisteredAgent>('/agents', source, { dry_run: true }).catch((error: unknown) => {
    const aboutCard = isFinal(error) && [409, 413, 422].includes(error.problem.status);
    throw aboutCard ? atCardField(error, 'card' in source ? 'card' : 'card_url') : error;
  });
  return { typed, source, agent };
}

function CardDrop(): ReactNode {
  const form = useEnclosingForm();
  const [dragging, setDragging] = useState(false);
  async function take(file: File | null | undefined): Promise<void> {
    if (!file) return;
    if (file.size > MAX_FILE_BYTES) return form.setFieldError('card', t('This file is too large to be a card.'));
    const bytes = await file.arrayBuffer().catch(() => null);
    if (!bytes) return form.setFieldError('card', t('This file could not be read.'));
    form.setValues({ card: decodeCard(new Uint8Array(bytes)), card_url: '' });
  }
  function drag(event: DragEvent): void {
    if (!event.dataTransfer.types.includes('Files')) return;
    event.preventDefault();
    setDragging(event.type === 'dragover');
    if (event.type === 'drop') void take(event.dataTransfer.files[0]);
  }
  return (
    <Stack
      className="card"
      data-dashed
      data-dragging={dragging || undefined}
      onDragOver={drag}
      onDragLeave={drag}
      onDrop={drag}
    >
      <Group gap="xs">
        <FileUp size={18} />
        <Text mr="auto">{t('Drop a card file here')}</Text>
        <FileButton accept=".json,application/json" onChange={(file) => void take(file)}>
          {(props) => (
            <Button variant="default" size="xs" {...props}>
              {t('Choose a file')}
            </Button>
          )}
        </FileButton>
      </Group>
      <LongField name="card" label={t('Or paste the card')} rows={5} code />
    </Stack>
  );
}

export function CardStep({ typed, onRead }: { typed: Draft['typed']; onRead: (draft: Draft) => void }): ReactNode {
  return (
    <Form initial={typed} submit={readCard} label={t('Read the card')} onDone={onRead}>
      <TextField
        name="card_url"
        inputMode="url"
        label={t('Address of the agent or its card')}
        placeholder="https://agent.example.com"
      />
      <Divider label={t('or')} />
      <CardDrop />
      <TextField name="agent_name" label={t('Name (optional)')} description={t("Leave it empty to use the card's.")} />
    </Form>
  );
}
