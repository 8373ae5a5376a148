import { type AgentVersion, type Contact, contactsOf, getVersion } from '../agents/index.ts';
import type { Hub } from '../platform/hub.ts';
import { contactForTask } from './caller.ts';
import type { Assignment, Step, Steps } from './connector.ts';
import { connectorOfKind } from './table.ts';

/** Where an attempt that was matched on this version can be, the agent's current address first. */
async function contactsFor(hub: Hub, matched: AgentVersion): Promise<Contact[]> {
  const { current, former } = await contactsOf(hub, matched.agentId);
  const known = former && former.version.number >= matched.number ? [current, former] : [current];
  const fitting = known.filter(({ version }) => version.connection.kind === matched.connection.kind);
  // The credentials for the address that it was matched on are gone, and no others may go there.
  return fitting.length > 0 ? fitting : [{ ...current, version: matched, auth: { type: 'none' } }];
}

function at(hub: Hub, contact: Contact | undefined, assignment: Assignment): Assignment {
  return Object.assign({}, assignment, { contact: contact && contactForTask(hub, contact, assignment) });
}

/** Runs the step at the agent's current address, and at its former one when the current does not know the task. */
function following(matched: AgentVersion, step: Step): Step {
  return async function* (hub, assignment, signal) {
    const contacts = await contactsFor(hub, matched);
    for (const contact of contacts) {
      let lost = false;
      for await (const report of step(hub, at(hub, contact, assignment), signal)) {
        lost = contact !== contacts.at(-1) && report.kind === 'failed' && report.code === 'agent_lost_task';
        if (!lost) yield report;
      }
      if (!lost) return;
    }
  };
}

/** The steps of an attempt. The attempt keeps the terms of its version, but follows the agent to a new address. */
export async function stepsFor(hub: Hub, versionId: string): Promise<Steps> {
  const matched = await getVersion(hub, versionId);
  const connector = connectorOfKind(matched.connection);
  return {
    async *send(hub, assignment, signal) {
      const [contact] = await contactsFor(hub, matched);
      yield* connector.send(hub, at(hub, contact, assignment), signal);
    },
    answer: following(matched, connector.answer),
    follow: following(matched, connector.follow),
    async cancel(hub, assignment, signal) {
      const contacts = await contactsFor(hub, matched);
      const told = contacts.map((contact) => connector.cancel(hub, at(hub, contact, assignment), signal));
      return (await Promise.all(told)).every(Boolean);
    },
  };
}
