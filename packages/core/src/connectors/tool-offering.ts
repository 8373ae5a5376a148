/** What an MCP server or an OpenAPI document has to list. */
import type { JsonObject } from '@a2a-hub/a2a/cards/model';
import type { AgentAuth, CardWarning } from '@a2a-hub/contracts/agents';
import type { ToolChoice } from '@a2a-hub/contracts/errors';
import type { Said } from '@a2a-hub/contracts/reasons';
import type { ToolConnection } from '../agents/index.ts';

export interface ToolPlace {
  kind: ToolConnection['kind'];
  url: string;
  auth: AgentAuth;
  tenantId: string;
  /** The listing's `forward_headers`, which a requester gives as credentials and not as parameters. */
  forwarded: string[];
}

/** Which to describe: those of these names, or else all, unless there are more than `most`. */
export interface Wish {
  names: string[] | undefined;
  most: number;
}

export interface DescribedTool {
  card: JsonObject;
  tool: ToolConnection;
  warnings: CardWarning[];
}

export interface Offering {
  choices: ToolChoice[];
  /** One for each that was wished for. It has neither `described` nor `refusal` when there is none of that name. */
  picked: { name: string; described?: DescribedTool; refusal?: Said }[];
  /** While the address answers with this ETag, it offers the same. */
  etag?: string | null;
}

export function namesWished({ names, most }: Wish, choices: ToolChoice[]): string[] {
  return names ?? (choices.length <= most ? choices.map(({ name }) => name) : []);
}
