import type { ATTENTION } from './attention.ts';

/** Here and not in the console, because mail says the same. */
export const ATTENTION_IN_CHINESE: Record<keyof typeof ATTENTION, string> = {
  needs_dispute_answer: '请求方对一笔 {amount} {currency} 的费用提出了争议。请在 {time} 前回应，否则将全额退款。',
  needs_dispute_reply: '卖方已回应您对 {amount} {currency} 费用的争议。若在 {time} 前仍未裁决，该费用将照常收取。',
  needs_dispute_ruling: '一笔 {amount} {currency} 的争议等待您裁决，将于 {time} 到期。',
  needs_approval: '一笔 {amount} {currency} 的支出等待批准，截止时间为 {time}。',
  needs_offer_answer: '智能体为一项任务报价 {amount} {currency}。请在 {time} 前答复。',
  needs_extension_answer: '智能体请求延长一项任务的期限。请在 {time} 前答复。',
  needs_payout_retry: '一笔 {amount} {currency} 的提现失败，款项已退回钱包。',
  needs_funds: '余额不足：当前可用 {amount} {currency}。',
  needs_debt_paid: '钱包欠款 {amount} {currency}，补足之前无法为任务付款。',
  needs_renewal_funds: '对“{name}”的订阅将于 {time} 失效，因为钱包余额不足以支付下一周期。',
  needs_renewal_terms: '对“{name}”的订阅将于 {time} 失效，因为其预算或密钥不允许支付下一周期。',
  needs_renewal_agent: '对“{name}”的订阅将于 {time} 失效，因为该智能体已不再按原条件提供。',
  needs_agent_restart: '您的智能体“{name}”无法访问，不会收到新任务。',
  needs_listing_verdict: '“{name}”的上架申请等待您审核。',
  needs_listing_change: '运营方驳回了“{name}”的上架申请：{reason}',
  needs_listing_news: '运营方已批准“{name}”上架。',
  needs_report_verdict: '针对“{name}”的一条举报等待您处理。',
  needs_invitation_answer: '您受邀加入“{name}”。邀请将于 {time} 失效。',
};
