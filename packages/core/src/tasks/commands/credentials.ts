/** The headers that a requester gives for its agent. They are on the task, encrypted, for as long as it is open. */
import { type Credentials, headerKey } from '@a2a-hub/contracts/caller';
import { mapStrings } from '@a2a-hub/contracts/file-parts';
import { say } from '@a2a-hub/contracts/reasons';
import { invalidField } from '../../platform/errors.ts';
import type { Hub } from '../../platform/hub.ts';
import { storableText } from '../../platform/json.ts';
import type { Draft } from '../machine/draft.ts';
import type { TaskRow } from '../machine/state.ts';

type Holder = Pick<TaskRow, 'id' | 'executor_id' | 'credentials'>;

/** A shorter value, such as a customer's number, may stand in honest work by chance. */
const SHORTEST_SECRET = 12;

/** It names the agent, so that the credentials open for no other. */
function contextOf({ id, executor_id }: Holder): string {
  return `task.credentials:${id}:${executor_id}`;
}

/** What the task holds for this agent, under the names as its listing spells them. */
export function credentialsFor(hub: Hub, task: Holder, agentId: string): Credentials | null {
  if (task.credentials === null || task.executor_id !== agentId) return null;
  return JSON.parse(hub.vault.open(task.credentials, contextOf(task))) as Credentials;
}

/** What the agent said, with `[secret]` wherever it quotes a credential, with or without a scheme such as `Bearer`. */
export function withoutSecrets<Words>(hub: Hub, { task }: { task: Holder }, words: Words): Words {
  if (task.credentials === null) return words;
  const secrets = Object.values(credentialsFor(hub, task, task.executor_id) ?? {})
    .flatMap((value) => [value, value.replace(/^\w+ +/, '')])
    .filter((secret) => secret.length >= SHORTEST_SECRET)
    .flatMap((secret) => [secret, encodeURIComponent(secret)])
    .sort((one, other) => other.length - one.length);
  return mapStrings(words, (text) => secrets.reduce((rest, each) => rest.replaceAll(each, '[secret]'), text)) as Words;
}

export function hasAny(credentials: Credentials | undefined): credentials is Credentials {
  return credentials !== undefined && Object.keys(credentials).length > 0;
}

/** Adds to the task's credentials, or replaces those of the same name. It refuses a header that is not `wanted`. */
export function keepCredentials(hub: Hub, { task }: Draft, wanted: string[], given: Credentials): void {
  const added = Object.entries(given).map(([name, value]) => {
    const listed = wanted.find((each) => headerKey(each) === headerKey(name));
    if (listed) return [listed, value];
    const said = wanted.length > 0 ? say('header_not_wanted', { names: wanted.join(', ') }) : say('no_header_wanted');
    throw invalidField(`credentials.${storableText(name, 100)}`, said);
  });
  const all = { ...credentialsFor(hub, task, task.executor_id), ...(Object.fromEntries(added) as Credentials) };
  task.credentials = hub.vault.seal(JSON.stringify(all), contextOf(task));
}
