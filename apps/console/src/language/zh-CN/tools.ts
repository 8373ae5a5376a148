export const TOOLS = {
  'MCP tool': 'MCP 工具',
  'OpenAPI operation': 'OpenAPI 接口',
};
