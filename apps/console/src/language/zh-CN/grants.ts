export const GRANTS = {
  'Connect an app': '连接应用',
  '“{{name}}” asks to use the market for you.': '“{{name}}”请求代表您使用市场。',
  'Published by': '发布方',
  'Unknown: the app chose this name itself': '未知：此名称由应用自行填写',
  'Returns to': '完成后返回',
  'That address is your own computer, where any program can claim any name. Go on only if you have just started this yourself.':
    '该地址是您自己的电脑，其中的任何程序都可以冒用任何名称。只有在您刚刚亲自发起连接时才应继续。',
  'Whoever runs that address gets the access. Go on only if you trust it, and have just started this yourself.':
    '该地址的运营者将获得访问权限。只有在您信任它，并且刚刚亲自发起连接时才应继续。',
  'Sign in to go on': '登录后继续',
  'Sign in with another key': '用其他密钥登录',
  "Only a tenant's owner, or a key with full access, can let an app in.":
    '只有租户的所有者或拥有完全权限的密钥才能授权应用。',
  'The most that it may spend': '它最多可以花费',
  'It will be listed under API keys, where you can change its limits or revoke it.':
    '它会列在“API 密钥”中，您可以在那里修改限额或撤销它。',
  Allow: '允许',
  Decline: '拒绝',
  'App at {{host}}': '位于 {{host}} 的应用',
};

export const REASONS_OF_GRANTS = {
  app_unknown: '平台不认识此应用。请在应用中移除本平台，然后重新添加。',
  app_document_unreadable: '平台无法获取此应用的元数据文档。请重试，或告知应用的开发者。',
  app_document_invalid: '此应用的元数据文档无效。请告知应用的开发者。',
  app_return_unknown: '此应用要求返回一个它未注册的地址。',
  app_wants_no_code: '此应用请求了平台不提供的登录方式。它必须请求授权码。',
  app_without_pkce: '此应用没有保护它的请求。它必须使用 S256 方式的 PKCE。',
  app_resource_foreign: '此应用请求访问的是另一台服务器。请为它填写本平台的 /mcp 地址。',
  app_state_too_long: '此应用的请求过长。',
  app_request_over: '此请求已处理或已过期。请从应用重新开始。',
  app_scope_unasked: '此应用没有请求这项权限。',
  grant_has_no_secret: '此密钥属于已登录的应用，没有可更换的密钥值。请撤销它，然后重新登录。',
};
