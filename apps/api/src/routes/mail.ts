import { Attention, ATTENTION_KINDS } from '@a2a-hub/contracts/attention';
import { ChangeMailChoices, ConfirmedContact, MailChoices, MailToken, TestMail } from '@a2a-hub/contracts/mail';
import { listAttention } from '@a2a-hub/core/attention';
import { changeChoices, choicesOf, readerKeyIn, sendTestMail } from '@a2a-hub/core/mail';
import { confirmContact, countRequest, ownReaderKey } from '@a2a-hub/core/tenants';
import { type Call, type Route, route } from '../http/route.ts';

const common = { tag: 'Mail', strict: true } as const;

async function linkedReader({ hub, request }: Call, token: string): Promise<string> {
  await countRequest(hub, null, request.ip);
  return readerKeyIn(hub, token);
}

export const routes: Route[] = [
  route({
    ...common,
    method: 'GET',
    path: '/attention',
    summary: 'List what needs a person',
    description: "A tenant's list takes `read`. It is the same with mail and without.",
    access: 'newcomer',
    response: Attention,
    run: ({ hub, actor }) => listAttention(hub, actor),
  }),
  route({
    ...common,
    method: 'GET',
    path: '/me/mail',
    summary: 'Read which mails a person gets',
    access: 'newcomer',
    response: MailChoices,
    run: async ({ hub, actor }) => choicesOf(hub, await ownReaderKey(hub, actor)),
  }),
  route({
    ...common,
    method: 'PATCH',
    path: '/me/mail',
    summary: 'Choose which mails a person gets, and their language',
    access: 'newcomer',
    body: ChangeMailChoices,
    response: MailChoices,
    run: async ({ hub, actor, body }) => changeChoices(hub, await ownReaderKey(hub, actor), body),
  }),
  route({
    ...common,
    method: 'GET',
    path: '/mail/choices',
    summary: 'Read which mails an address gets, by the link in one',
    access: 'open',
    query: MailToken,
    response: MailChoices,
    run: async (call) => choicesOf(call.hub, await linkedReader(call, call.query.token)),
  }),
  route({
    ...common,
    method: 'PATCH',
    path: '/mail/choices',
    summary: 'Choose which mails an address gets, by the link in one',
    access: 'open',
    body: ChangeMailChoices.extend(MailToken.shape),
    maxBodyBytes: 8192,
    response: MailChoices,
    async run(call) {
      const { token, ...change } = call.body;
      return changeChoices(call.hub, await linkedReader(call, token), change);
    },
  }),
  route({
    ...common,
    method: 'POST',
    path: '/mail/unsubscribe',
    summary: 'Stop all mail to an address but sign-in links',
    description: "A mail program calls it from a mail's `List-Unsubscribe` header. The body is ignored.",
    access: 'open',
    query: MailToken,
    bodyFormat: 'bytes',
    maxBodyBytes: 4096,
    response: MailChoices,
    run: async (call) =>
      changeChoices(call.hub, await linkedReader(call, call.query.token), { muted: [...ATTENTION_KINDS] }),
  }),
  route({
    ...common,
    method: 'POST',
    path: '/mail/confirmations',
    summary: "Confirm a tenant's contact address, by the link that was mailed to it",
    access: 'open',
    body: MailToken,
    maxBodyBytes: 8192,
    response: ConfirmedContact,
    async run({ hub, request, body }) {
      await countRequest(hub, null, request.ip);
      return confirmContact(hub, body.token);
    },
  }),
  route({
    ...common,
    method: 'POST',
    path: '/admin/mail/test',
    summary: 'Send a test mail',
    description: "It is sent at once. A refusal quotes the mail server's answer.",
    access: 'operator',
    body: TestMail,
    status: 204,
    run: ({ hub, actor, body }) => sendTestMail(hub, actor, body),
  }),
];
