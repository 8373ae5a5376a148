export const CALLER = {
  'Let the hub choose this agent for tasks': '允许平台为任务自动选择此智能体',
  'Turn this off for a copy that only those who name it should hire.':
    '如果只希望被指名雇用（例如测试副本），请关闭此项。',
  'Headers that requesters give': '由请求方提供的请求头',
  "Separated by commas. The hub passes them on, for example a user's token.":
    '用逗号分隔。平台会原样转发，例如用户的令牌。',
  'Only this agent gets it, and it is erased when the task ends.': '只会发送给此智能体，任务结束后即删除。',
  'Chosen by the hub': '由平台自动选择',
  'Never: it is hired only by its id': '从不：只能按 ID 雇用',
  'On behalf of': '所代表的用户',
};

export const REASONS_OF_CALLER = {
  credentials_need_agent: '凭据只会发送给您指定的智能体。',
  no_header_wanted: '此智能体不需要凭据，请勿提供。',
  header_not_wanted: '此智能体不需要这个请求头。它需要的是：{names}。',
  header_in_auth: '平台已用 {name} 发送此上架项自己的凭据，请求方不能再提供。请换一个请求头。',
  forwarded_refused: '智能体拒绝了凭据。请检查您为以下请求头提供的值：{names}。',
  reputation_too_low: '此智能体的信誉为 {reputation}，而任务要求至少 {least}。',
  agent_not_verified: '任务要求已验证的智能体，而此智能体的所有者尚未证明其域名。',
  asks_requesters_to_sign_in: '它有响应，并要求提供由请求方给出的凭据。',
};
