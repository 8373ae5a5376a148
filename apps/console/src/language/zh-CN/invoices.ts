export const INVOICES = {
  Invoices: '账单',
  Invoice: '账单',
  "Seller's statement": '卖方对账单',
  'Credit note': '贷项通知单',
  Month: '月份',
  Number: '编号',
  'Each closed month has its documents. Open one to print it.': '每个已结账的月份都有单据，打开即可打印。',
  'No documents yet. Those of a month are issued on the second day of the next.':
    '还没有单据。每月的单据在次月 2 日开具。',
  'Totals by tenant': '按租户汇总',
  'Billing profile': '开票信息',
  'Edit the billing profile': '编辑开票信息',
  'Legal name': '法定名称',
  'Postal address': '通讯地址',
  'Country code': '国家或地区代码',
  'Tax ID': '税号',
  'Set an allowance': '设置每月额度',
  'Monthly allowance': '每月额度',
  'Once in each month, promotional credit fills the wallet to this amount, held money included. 0 ends it.':
    '每月一次，用赠送额度把钱包（含冻结资金）补足到此金额。填 0 即停止。',
  'It is printed on documents from now on, also on those of the tenants that it trades with.':
    '这些信息会印在今后的单据上，包括交易对方的单据。',
  'Not given, so documents show “{{name}}”.': '未填写，单据上显示“{{name}}”。',
  'Invoices match the ledger': '账单与账本一致',
};
