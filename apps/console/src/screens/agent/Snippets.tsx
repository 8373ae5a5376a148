import type { Agent } from '@a2a-hub/contracts/agents';
import { Stack, Tabs, Text } from '@mantine/core';
import type { ReactNode } from 'react';
import { useSession } from '../../api/session.ts';
import { t } from '../../language/translate.ts';
import { Code, prettyJson } from '../../ui/Code.tsx';
import { Section } from '../../ui/Page.tsx';
import { budgetFor } from './budget.ts';
import { sampleInput } from './schema-fields.ts';

/** The sample holds the owner's text, which must stay text in the reader's shell. */
function shellQuoted(text: string): string {
  return `'${text.replaceAll("'", String.raw`'\''`)}'`;
}

function snippetsFor(hubUrl: string, agent: Agent): Record<'curl' | 'a2a' | 'mcpServer' | 'mcpCall', string> {
  const input = sampleInput(agent.input_schema);
  const budget = budgetFor(agent.pricing);
  const request = { agent_id: agent.agent_id, input, budget };
  const part = typeof input === 'string' ? { text: input } : { data: input };
  const server = { type: 'http', url: `${hubUrl}/mcp`, headers: { Authorization: 'Bearer <API key>' } };
  return {
    curl: `curl ${shellQuoted(`${hubUrl}/a2a/v1/tasks/send?wait=30`)} \\
  -H "Authorization: Bearer $A2A_HUB_KEY" \\
  -H 'Content-Type: application/json' \\
  -d ${shellQuoted(prettyJson(request))}`,
    a2a: `import { SendMessageRequest } from '@a2a-js/sdk';
import { ClientFactory } from '@a2a-js/sdk/client';

const card = ${JSON.stringify(agent.agent_card_url)};
const client = await new ClientFactory().createFromUrl(card, '');
const request = SendMessageRequest.fromJSON({
  message: { messageId: crypto.randomUUID(), role: 'ROLE_USER', parts: [${JSON.stringify(part)}] },
  metadata: { 'urn:a2a-hub:market:v1': ${JSON.stringify({ budget })} },
});
const serviceParameters = { Authorization: \`Bearer \${process.env.A2A_HUB_KEY}\` };
console.log(JSON.stringify(await client.sendMessage(request, { serviceParameters })));`,
    mcpServer: prettyJson({ mcpServers: { 'a2a-hub': server } }),
    mcpCall: prettyJson({ name: 'hire_agent', arguments: request }),
  };
}

export function Snippets({ agent }: { agent: Agent }): ReactNode {
  const snippets = snippetsFor(useSession().hub.url, agent);
  return (
    <Section title={t('Call it from code')} about={t('Put one of your API keys in A2A_HUB_KEY.')}>
      <Tabs defaultValue="curl" keepMounted={false}>
        <Tabs.List mb="md">
          <Tabs.Tab value="curl">curl</Tabs.Tab>
          <Tabs.Tab value="a2a">A2A SDK</Tabs.Tab>
          <Tabs.Tab value="mcp">MCP</Tabs.Tab>
        </Tabs.List>
        <Tabs.Panel value="curl">
          <Code>{snippets.curl}</Code>
        </Tabs.Panel>
        <Tabs.Panel value="a2a">
          <Code>{snippets.a2a}</Code>
        </Tabs.Panel>
        <Tabs.Panel value="mcp">
          <Stack gap="xs">
            <Text>{t('Add the hub to your MCP client:')}</Text>
            <Code>{snippets.mcpServer}</Code>
            <Text>{t('Then your assistant can make this call:')}</Text>
            <Code>{snippets.mcpCall}</Code>
          </Stack>
        </Tabs.Panel>
      </Tabs>
    </Section>
  );
}
