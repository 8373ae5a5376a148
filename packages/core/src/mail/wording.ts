import type { MailLanguage } from '@a2a-hub/contracts/mail';
import type { Hub } from '../platform/hub.ts';

type Values = Record<string, string | number>;

const ENGLISH = {
  sign_in_subject: 'Sign in to {hub}',
  sign_in_text:
    'Open this link to sign in to {hub}. It works once, within {minutes} minutes.\n\n{url}\n\nDo not pass it on. If you did not ask for it, ignore this mail.',
  invitation_subject: 'You are invited to a team on {hub}',
  invitation_text:
    'You are invited to join “{name}” on {hub}. The link works until {time}.\n\n{url}\n\nIf you do not know this team, ignore this mail.',
  confirm_subject: 'Confirm this address for {hub}',
  confirm_text:
    'The tenant “{name}” on {hub} has named this address as its contact. To get its mail, open this link within {days} days.\n\n{url}\n\nIf you do not know this tenant, ignore this mail.',
  test_subject: 'A test mail from {hub}',
  test_text: '{hub} can send mail.',
  choices: 'Choose which mails you get: {url}',
  for_tenant: 'For “{name}” on {hub}:',
  for_operator: 'For the operator of {hub}:',
  more: 'There are {count} more.',
  whole_list: 'Everything that needs you: {url}',
  several: '{title} ({count})',
  dispute_ending: 'A dispute ends soon',
  dispute: 'A dispute needs you',
  approval: 'Spending waits for your approval',
  offer: 'An offer waits for your answer',
  payout_failed: 'A payout failed',
  low_balance: 'Your balance is low',
  subscription_lapsing: 'A subscription will lapse',
  agent_down: 'An agent is down',
  listing_review: 'Review of a listing',
  report: 'A listing was reported',
  invitation: 'An invitation waits for you',
};

const CHINESE: typeof ENGLISH = {
  sign_in_subject: '登录 {hub}',
  sign_in_text:
    '请打开以下链接登录 {hub}。链接在 {minutes} 分钟内有效，且只能使用一次。\n\n{url}\n\n请勿转发。如果这不是您本人的请求，请忽略此邮件。',
  invitation_subject: '您受邀加入 {hub} 上的团队',
  invitation_text:
    '您受邀加入 {hub} 上的“{name}”。链接在 {time} 前有效。\n\n{url}\n\n如果您不认识这个团队，请忽略此邮件。',
  confirm_subject: '请确认您在 {hub} 的联系邮箱',
  confirm_text:
    '{hub} 上的租户“{name}”将此邮箱设为了联系邮箱。如需接收它的邮件，请在 {days} 天内打开以下链接。\n\n{url}\n\n如果您不认识这个租户，请忽略此邮件。',
  test_subject: '来自 {hub} 的测试邮件',
  test_text: '{hub} 可以正常发送邮件。',
  choices: '选择要接收的邮件： {url}',
  for_tenant: '致 {hub} 上的“{name}”：',
  for_operator: '致 {hub} 的运营方：',
  more: '另有 {count} 项。',
  whole_list: '全部待办事项： {url}',
  several: '{title}（{count} 项）',
  dispute_ending: '争议即将到期',
  dispute: '有争议需要您处理',
  approval: '有支出等待您批准',
  offer: '有报价等待您答复',
  payout_failed: '提现失败',
  low_balance: '余额不足',
  subscription_lapsing: '订阅即将失效',
  agent_down: '智能体无法访问',
  listing_review: '上架审核',
  report: '有智能体被举报',
  invitation: '有邀请等待您处理',
};

export function fill(template: string, values: Values): string {
  return template.replace(/{(\w+)}/g, (_blank, name: string) => String(values[name] ?? ''));
}

export function textFor(hub: Hub, language: MailLanguage, name: keyof typeof ENGLISH, values: Values = {}): string {
  return fill((language === 'zh-CN' ? CHINESE : ENGLISH)[name], { hub: hub.settings.HUB_NAME, ...values });
}

/** The hub does not know a reader's zone. */
export function mailTime(time: Date, language: MailLanguage): string {
  return `${time.toLocaleString(language, { dateStyle: 'medium', timeStyle: 'short', timeZone: 'UTC' })} UTC`;
}

/** A user's words, on one line and with nothing that a mail program would make a link of. */
export function quotable(words: string): string {
  return words
    .replace(/[\s\p{Cc}\p{Bidi_Control}]+/gu, ' ')
    .replaceAll('://', ': //')
    .replace(/(?<=[\p{L}\p{N}])\.(?=\p{L}{2})/gu, '[.]');
}
