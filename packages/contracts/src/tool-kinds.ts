/**
 * The kinds of listing that are one tool or one operation, with the names of their fields in a request. A kind that
 * `isCalledAtUrl` is called where its tools are read, and so has no `endpoint` of its own.
 */
export const TOOL_KINDS = {
  mcp: { url: 'mcp_url', one: 'tool', several: 'tools', isCalledAtUrl: true },
  openapi: { url: 'openapi_url', one: 'operation', several: 'operations', isCalledAtUrl: false },
} as const;

export type ToolKind = keyof typeof TOOL_KINDS;
export type ToolField<Role extends 'url' | 'one' | 'several'> = (typeof TOOL_KINDS)[ToolKind][Role];

export const TOOL_KIND_NAMES = Object.keys(TOOL_KINDS) as ToolKind[];

export function isToolKind(kind: string | undefined): kind is ToolKind {
  return TOOL_KIND_NAMES.includes(kind as ToolKind);
}

export function isCalledAtUrl(kind: string | undefined): boolean {
  return isToolKind(kind) && TOOL_KINDS[kind].isCalledAtUrl;
}

/** The first kind whose field of that role a request fills in. */
export function toolKindIn(body: Record<string, unknown>, role: 'url' | 'one'): ToolKind | undefined {
  return TOOL_KIND_NAMES.find((kind) => body[TOOL_KINDS[kind][role]]);
}
