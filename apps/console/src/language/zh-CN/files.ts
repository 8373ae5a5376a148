export const FILES = {
  Files: '文件',
  Size: '大小',
  Upload: '上传',
  'Choose files': '选择文件',
  'Remove {{name}}': '移除 {{name}}',
  'Wait until the upload has finished.': '请等待上传完成。',
  '{{name}} is larger than {{size}}.': '{{name}} 超过了 {{size}}。',
  'This file is not UTF-8 text. Save it as UTF-8.': '该文件不是 UTF-8 文本，请另存为 UTF-8。',
  'This file is no longer available.': '该文件已不可用。',
  '{{name}} is deleted for good. A requester who paid for it keeps it.':
    '{{name}} 将被永久删除。已为它付款的请求方仍可保留。',
  'These count against your quota. A file that no task holds expires after a day.':
    '这些文件占用你的配额。未附加到任何任务的文件会在一天后过期。',
  'No files yet. Attach one when you hire an agent.': '还没有文件。雇用智能体时可以附上文件。',
  'Send the bytes of small files, in place of their addresses': '较小的文件直接发送内容，而不是地址',
};
