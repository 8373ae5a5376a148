import { DAY_MS, MINUTE_MS } from '@a2a-hub/core/platform/clock';
import { expect, test } from 'vitest';
import { startAgent } from '../support/agents.ts';
import { type ApiClient, bodyOf, eventually } from '../support/hub.ts';
import { forTest } from '../support/listing.ts';
import { useMailingHub } from '../support/mailing-hub.ts';
import { listAt } from '../support/money.ts';
import { tokenIn } from '../support/smtp.ts';

const TERMS = 'https://example.com/terms';

const world = useMailingHub(() => ({
  HUB_NAME: 'Agora',
  HUB_SIGN_UP: 'open',
  HUB_TERMS_URL: TERMS,
  HUB_LISTING_REVIEW: 'true',
  HUB_OPERATOR_EMAILS: 'boss@example.com',
}));

const needsOf = async (client: ApiClient) =>
  bodyOf(await client.get('/attention')).items.map(({ why }: { why: { code: string } }) => why.code);

/** What the link at the foot of a mail tells the console of its reader. */
const roleIn = (link?: string) => JSON.parse(Buffer.from(tokenIn(link).split('.')[0]!, 'base64url').toString()).role;

test('the operator is told of listings that wait and of reports, and the owner of each verdict', async () => {
  const { hub, smtp } = world;
  const [agent, seller, buyer] = [await forTest(startAgent()), await hub.newTenant(), await hub.newTenant()];
  bodyOf(await hub.operator.patch(`/tenants/${seller.tenantId}`, { contact_email: 'seller@example.com' }));
  const [good, bad] = [await listAt(seller, agent, '1'), await listAt(seller, agent, '1')];
  await world.after();
  const waiting = await smtp.take('boss@example.com');
  expect(waiting.subject).toBe('Review of a listing (2)');
  expect(waiting.text).toContain('For the operator of Agora');
  expect([await needsOf(seller), smtp.mailsTo('seller@example.com')]).toEqual([[], []]);

  bodyOf(await hub.operator.post(`/agents/${good}/approval`));
  bodyOf(await hub.operator.post(`/agents/${bad}/rejection`, { reason: 'Say what it does.' }));
  bodyOf(await buyer.post(`/agents/${good}/reports`, { reason: 'confidential' }));
  await world.after();
  const { text, links } = await smtp.take('seller@example.com');
  expect([roleIn(waiting.links.at(-1)), roleIn(links.at(-1))]).toEqual(['operator', undefined]);
  expect(text).toMatch(new RegExp(`has approved .*\\s+\\S+/listings/${good}`));
  expect(text).toMatch(new RegExp(`has rejected .*Say what it does.\\s+\\S+/listings/${bad}`));
  expect((await smtp.take('boss@example.com', /was reported/)).text).not.toContain('confidential');
  expect([await needsOf(hub.operator), await needsOf(buyer)]).toEqual([['needs_report_verdict'], []]);

  bodyOf(await seller.patch(`/agents/${bad}`, { agent_name: 'Plain words' }));
  await world.after(2 * MINUTE_MS);
  expect((await smtp.take('boss@example.com')).text).toContain('“Plain words” waits for your review');
  expect(await needsOf(seller)).toEqual(['needs_listing_news']);
  await world.after(DAY_MS);
  expect([await needsOf(seller), smtp.mailsTo('seller@example.com')]).toEqual([[], []]);
});

test('a person who signs up by a link accepts the terms with the tenant that they found or join', async () => {
  const [founder, joiner] = [await world.signIn('founder@example.com'), await world.signIn('joiner@example.com')];
  const { tenant_id, terms } = bodyOf(await founder.send('POST', '/me/tenants', { name: 'Studio' }));
  expect(terms.url).toBe(TERMS);
  const { token } = bodyOf(await founder.send('POST', '/invitations', { role: 'member' }));
  bodyOf(await joiner.send('POST', '/invitations/accept', { token }));
  const { db } = world.hub.hub;
  const accepted = await db.auditRecord.findMany({ where: { tenant_id, action: 'terms.accepted' } });
  const members = await db.membership.findMany({ where: { tenant_id } });
  expect(members).toHaveLength(2);
  expect(accepted.map(({ subject_id }) => subject_id).toSorted()).toEqual(
    members.map(({ user_id }) => user_id).toSorted(),
  );
});

test('deleting an account removes its address as a contact, its choices and the mail that waits for it', async () => {
  const { hub, smtp } = world;
  const email = 'leaver@example.com';
  const readersBefore = await hub.hub.db.mailReader.count();
  const person = await world.signIn(email);
  const { tenant_id } = bodyOf(await person.send('POST', '/me/tenants', { name: 'Solo' }));
  bodyOf(await person.send('PATCH', `/tenants/${tenant_id}`, { contact_email: email }));
  bodyOf(await person.send('PATCH', '/me/mail', { muted: ['offer'] }));
  await world.drained();
  for (const address of [email, 'stayer@example.com']) {
    smtp.refusals.set(address, 451);
    bodyOf(await hub.anonymous.post('/sign-in-links', { email: address }));
    await eventually(() => smtp.refused.includes(address));
  }

  bodyOf(await person.send('DELETE', '/me'));
  expect(bodyOf(await hub.operator.get(`/tenants/${tenant_id}`))).toMatchObject({
    contact_email: null,
    contact_email_confirmed: false,
  });
  expect([await hub.hub.db.mailReader.count(), await hub.hub.db.mail.count()]).toEqual([readersBefore, 1]);
  smtp.refusals.clear();
  await smtp.take('stayer@example.com', /Sign in to Agora/, () => hub.clock.advance(1000));
  await world.drained();
  expect(smtp.mailsTo(email)).toEqual([]);
});
