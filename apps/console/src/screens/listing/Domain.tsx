import type { Ownership } from '@a2a-hub/contracts/agents';
import { Stack, Text } from '@mantine/core';
import type { ReactNode } from 'react';
import { path, post } from '../../api/client.ts';
import { useApi } from '../../api/queries.ts';
import { t } from '../../language/translate.ts';
import { Code } from '../../ui/Code.tsx';
import { Dialog } from '../../ui/Dialog.tsx';
import { Facts } from '../../ui/Facts.tsx';
import { Form } from '../../ui/Form.tsx';
import { Loaded } from '../../ui/Loaded.tsx';

function Proof({ route, close }: { route: string; close: () => void }): ReactNode {
  return (
    <Loaded query={useApi<Ownership>(route)}>
      {({ domain, token, file_url, dns_name }) => (
        <Stack>
          <Text>
            {t('To show that you control {{domain}}, publish this token in one of these places.', { domain })}
          </Text>
          <Code>{token}</Code>
          <Facts
            of={[
              [t('File'), file_url],
              [t('DNS TXT record'), dns_name],
            ]}
          />
          <Form initial={{}} submit={() => post(route)} label={t('Check now')} onDone={close} onCancel={close} />
        </Stack>
      )}
    </Loaded>
  );
}

export function VerifyDomain({ agentId }: { agentId: string }): ReactNode {
  return (
    <Dialog look="small" label={t('Verify the domain')}>
      {(close) => <Proof route={path`/agents/${agentId}/ownership`} close={close} />}
    </Dialog>
  );
}
