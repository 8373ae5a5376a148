/** A tool or an operation, described as a hub card. */
import { type JsonSchema, NAME_LENGTH, nameKey } from '@a2a-hub/contracts/agents';
import { DESCRIPTION_CHARACTERS } from '@a2a-hub/contracts/description';
import type { ToolChoice } from '@a2a-hub/contracts/errors';

export interface ToolFacts {
  name: string;
  title?: string | undefined;
  description?: string | undefined;
  tags?: string[];
  inputSchema: JsonSchema;
  outputSchema?: JsonSchema | undefined;
}

export type ToolCard = {
  agent_name: string;
  description: string;
  skills: string[];
  input_schema: JsonSchema;
  output_schema: JsonSchema;
  partial_output: false;
};

const TAGS = 10;
const TAG_CHARACTERS = 64;
const CHOICE_CHARACTERS = 200;

function shortened(text: string, characters: number): string {
  return text.trim().slice(0, characters).toWellFormed().replaceAll('\0', '').trim();
}

function oneLine(text: string, characters: number): string {
  return shortened(text.replace(/[\s\p{Cc}\p{Bidi_Control}]+/gu, ' '), characters);
}

/** A valid name for an agent. `suffix` is kept whole. */
export function agentNameOf(name: string, suffix = ''): string {
  const given = oneLine(name, NAME_LENGTH.max - suffix.length) + suffix;
  return Array.from(nameKey(given)).length < NAME_LENGTH.min ? `${given} tool`.trim() : given;
}

export function choiceOf({ name, title, description }: Pick<ToolFacts, 'name' | 'title' | 'description'>): ToolChoice {
  return { name, description: oneLine(description?.trim() || title || '', CHOICE_CHARACTERS) };
}

/** Whether an MCP tool says that a second call does no harm. */
export function isRepeatable(annotations: { readOnlyHint?: unknown; idempotentHint?: unknown } | undefined): boolean {
  return annotations?.readOnlyHint === true || annotations?.idempotentHint === true;
}

export function toolCard({ name, title = '', description = '', tags = [], ...schemas }: ToolFacts): ToolCard {
  const agentName = agentNameOf(name);
  const skills = [name, ...tags.slice(0, TAGS)].map((tag) => oneLine(tag, TAG_CHARACTERS)).filter(nameKey);
  return {
    agent_name: agentName,
    description: shortened(description, DESCRIPTION_CHARACTERS) || oneLine(title, CHOICE_CHARACTERS) || agentName,
    skills: skills.length > 0 ? skills : [agentName],
    input_schema: schemas.inputSchema,
    output_schema: schemas.outputSchema ?? {},
    // The output comes whole, at the end.
    partial_output: false,
  };
}
