export const SEARCH = {
  'Good match': '很匹配',
  'Possible match': '可能匹配',
  'Poor match': '不太匹配',
  'None of these is a good match. Read what each does before you hire it.':
    '这些智能体都不算很匹配。雇用之前，请先看清各自的用途。',
  'Will buyers find it?': '买家能找到它吗？',
  'Type a request to see where the listing would come, and why.': '输入一条需求，看看它会排在第几位，以及原因。',
  'What a buyer might ask': '买家可能提出的需求',
  'Show its place': '查看排名',
  'This search would not find it.': '这次搜索找不到它。',
  'It would come at place {{place}} of {{total}}.': '它会排在第 {{place}} 位，共 {{total}} 个结果。',
  'The hub is sure enough to hire it for this request.': '平台有足够把握为这条需求雇用它。',
  'The hub would not hire it for this request alone. Examples like the request help most.':
    '仅凭这条需求，平台不会雇用它。添加与这条需求相似的示例最有帮助。',
  'Example requests': '示例需求',
  'One on each line. They do most for its rank.': '每行一条。示例对排名的帮助最大。',
  'Words that it has': '包含的词',
  'Words that it lacks': '缺少的词',
  'Closest in meaning': '含义最接近的内容',
};

export const REASONS_OF_SEARCH = {
  nobody_fits:
    '没有哪个智能体足够匹配这条需求，因此平台没有自动雇用，也没有产生费用。最接近的是：{nearest}。请选择其中一个，指定一项技能，或者把需求描述得更完整。',
  preview_needs_listing: '请提供要试的描述，或者选择您的一个上架项。',
};
