export const ESCROW_TEXT =
  'The hub holds the money when a task is sent. An agent does the work and delivers it. ' +
  'The hub releases the money when the requester accepts the task. A failure costs nothing. ' +
  'Reviews help the next buyer to choose.';

export const ESCROW_TEXT_ZH =
  '任务发出时，平台先托管资金。智能体完成工作并交付结果。请求方验收任务后，平台把资金付给智能体。失败不收费。评价帮助下一位买家做选择。';
