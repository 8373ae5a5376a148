import { ATTENTION_IN_CHINESE } from '@a2a-hub/contracts/reasons/attention-zh-CN';

export const REASONS_OF_MAIL = {
  ...ATTENTION_IN_CHINESE,
  mail_off: '本平台未启用邮件。运营方可以开启此功能。',
  mail_sign_in_off: '本平台不支持通过邮件登录。',
  mail_link_gone: '此链接已使用、已被替换或已过期。请重新获取。',
  mail_needs_address: '您的登录服务尚未验证您的邮箱，因此平台无法给您发邮件。',
  mail_too_many_links: '请求登录链接的次数过多。请一小时后再试。',
  mail_not_taken: '邮件服务器未接收此邮件：{words}',
};
