import type { SearchPreview as Preview } from '@a2a-hub/contracts/discovery';
import { Group, Stack, Text } from '@mantine/core';
import { type ReactNode, useState } from 'react';
import { post } from '../../api/client.ts';
import { t } from '../../language/translate.ts';
import { Facts } from '../../ui/Facts.tsx';
import { TextField } from '../../ui/fields.tsx';
import { Form } from '../../ui/Form.tsx';
import { Notice, Tags } from '../../ui/Notice.tsx';
import { Section } from '../../ui/Page.tsx';
import { MatchTag } from '../marketplace/MatchTag.tsx';

function Outcome({ preview }: { preview: Preview }): ReactNode {
  const { place, total, match, hirable, missing_words, closest_passage, leaders } = preview;
  const found = match?.words.map(({ query }) => query) ?? [];
  const title =
    place === null
      ? t('This search would not find it.')
      : t('It would come at place {{place}} of {{total}}.', { place, total });
  return (
    <Stack gap="xs">
      <Notice tone={hirable ? 'good' : 'warn'} title={title}>
        {hirable
          ? t('The hub is sure enough to hire it for this request.')
          : t('The hub would not hire it for this request alone. Examples like the request help most.')}
      </Notice>
      <Facts
        of={[
          [t('Words that it has'), found.length > 0 && <Tags key="found" of={found} />],
          [t('Words that it lacks'), missing_words.length > 0 && <Tags key="missing" of={missing_words} />],
          [t('Closest in meaning'), closest_passage?.text],
        ]}
      />
      {leaders.map((leader, index) => (
        <Group key={leader.agent_id} gap="xs" justify="space-between" wrap="nowrap">
          <Text fw={index + 1 === place ? 650 : 400} truncate>
            {index + 1}. {leader.name}
          </Text>
          <MatchTag match={leader} />
        </Group>
      ))}
    </Stack>
  );
}

/** `listing` is a listed agent's `agent_id`, or the fields of a draft. */
export function SearchPreview({ listing }: { listing: object }): ReactNode {
  const [preview, setPreview] = useState<Preview>();
  const submit = ({ q }: { q: string }): Promise<Preview> => post('/agents/search-preview', { ...listing, q });
  return (
    <Section
      title={t('Will buyers find it?')}
      about={t('Type a request to see where the listing would come, and why.')}
    >
      <Form initial={{ q: '' }} submit={submit} label={t('Show its place')} onDone={setPreview}>
        <TextField name="q" label={t('What a buyer might ask')} required />
      </Form>
      {preview && <Outcome preview={preview} />}
    </Section>
  );
}
