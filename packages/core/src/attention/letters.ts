import { ACTING_FOR_PARAMETER, FOR_OPERATOR } from '@a2a-hub/contracts/acting-for';
import type { MailLanguage } from '@a2a-hub/contracts/mail';
import { ATTENTION } from '@a2a-hub/contracts/reasons/attention';
import { ATTENTION_IN_CHINESE } from '@a2a-hub/contracts/reasons/attention-zh-CN';
import { fill, mailTime, quotable, type Reader, textFor } from '../mail/index.ts';
import type { Tenant } from '../platform/generated/client.ts';
import type { Hub } from '../platform/hub.ts';
import type { Need } from './need.ts';

const ITEMS_PER_MAIL = 20;

function sentence({ said: { why } }: Need, language: MailLanguage): string {
  const values = Object.entries(why.values as Record<string, string>).map(([name, value]) => [
    name,
    name === 'time' ? mailTime(new Date(value), language) : quotable(value),
  ]);
  const wordings = language === 'zh-CN' ? ATTENTION_IN_CHINESE : ATTENTION;
  return fill(wordings[why.code as keyof typeof ATTENTION], Object.fromEntries(values));
}

/** One mail about needs of one kind. It holds amounts, names and links, and nothing of a task's content. */
export function letterAbout(
  hub: Hub,
  { address, language, choicesUrl, unsubscribeUrl }: Reader,
  tenant: Tenant | null,
  needs: Need[],
): { to: string; subject: string; text: string; unsubscribeUrl: string } {
  // The console acts for the tenant that a link names, since a person can be in several.
  const link = (path: string): string =>
    `${hub.settings.HUB_PUBLIC_URL}${path}?${ACTING_FOR_PARAMETER}=${tenant?.id ?? FOR_OPERATOR}`;
  const [title, count] = [textFor(hub, language, needs[0]!.kind), needs.length];
  const paragraphs = [
    textFor(hub, language, tenant ? 'for_tenant' : 'for_operator', { name: quotable(tenant?.name ?? '') }),
    ...needs.slice(0, ITEMS_PER_MAIL).map((need) => `${sentence(need, language)}\n${link(need.path)}`),
    ...(count > ITEMS_PER_MAIL ? [textFor(hub, language, 'more', { count: count - ITEMS_PER_MAIL })] : []),
    textFor(hub, language, 'whole_list', { url: link('/attention') }),
    textFor(hub, language, 'choices', { url: choicesUrl }),
  ];
  const subject = count > 1 ? textFor(hub, language, 'several', { title, count }) : title;
  return { to: address, subject, text: paragraphs.join('\n\n'), unsubscribeUrl };
}
