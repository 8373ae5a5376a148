/** An MCP server's request for input, as a question to the requester, and the answer to it. */
import type { Part } from '@a2a-hub/contracts/content';
import { isObject, type JsonObject } from '../cards/model.ts';

/** A form whose fields are texts, numbers, booleans and lists of choices. */
export interface Question {
  message: string;
  requestedSchema: { properties: Record<string, unknown>; required?: string[] | undefined };
}

type Value = string | number | boolean | string[];

export type Response = { action: 'accept'; content: Record<string, Value> } | { action: 'decline' | 'cancel' };

const INVALID_PARAMS = -32_602;
const YES = /^(y|yes|true|ok|是|是的|好|好的|确认|同意)[.!。！]?$/i;
const NO = /^(n|no|false|否|不|不是|取消|拒绝)[.!。！]?$/i;

/** Null for a request of any other kind, such as for a model or for a visit to a URL. */
export function questionIn(params: unknown): Question | null {
  if (!isObject(params) || typeof params.message !== 'string' || !isObject(params.requestedSchema)) return null;
  const { properties, required } = params.requestedSchema;
  const fields = { properties: isObject(properties) ? properties : {} };
  const names = Array.isArray(required) && { required: required.map(String) };
  return { message: params.message, requestedSchema: { ...params.requestedSchema, ...fields, ...names } };
}

/**
 * Whether a JSON-RPC error says that the tool ended its call with a question, which the older protocol cannot carry.
 * Such a tool is written to be called again from its start.
 */
export function needsCurrentProtocol({ code, message }: { code: number; message: string }): boolean {
  return code === INVALID_PARAMS && /input_?required/i.test(message) && message.includes('2026-07-28');
}

/** The question, and the schema of its answer. `problem` says why the last answer did not fit. */
export function questionParts({ message, requestedSchema }: Question, problem?: string): Part[] {
  return [{ text: problem ? `${problem} ${message}` : message }, { data: requestedSchema }];
}

function choicesOf(field: JsonObject): unknown[] | undefined {
  const titled = field.oneOf ?? field.anyOf;
  if (Array.isArray(titled)) return titled.map((choice) => (isObject(choice) ? choice.const : choice));
  return Array.isArray(field.enum) ? field.enum : undefined;
}

/** The value in the field's type, also when it was typed as text. Undefined when it is none. */
function valueFor(given: unknown, field: unknown): Value | undefined {
  const rules = isObject(field) ? field : {};
  const text = ['string', 'number', 'boolean'].includes(typeof given) ? String(given).trim() : undefined;
  if (rules.type === 'array') {
    const listed = Array.isArray(given) ? given : text?.split(/[,，、]/);
    const items = listed?.map((item) => valueFor(item, rules.items));
    return items?.every((item) => typeof item === 'string') ? items : undefined;
  }
  if (text === undefined) return undefined;
  if (rules.type === 'boolean') return YES.test(text) ? true : NO.test(text) ? false : undefined;
  if (rules.type === 'number' || rules.type === 'integer') {
    const number = text === '' ? NaN : Number(text);
    const inRange = !(number < Number(rules.minimum)) && !(number > Number(rules.maximum));
    return inRange && (rules.type === 'integer' ? Number.isSafeInteger : Number.isFinite)(number) ? number : undefined;
  }
  const choices = choicesOf(rules)?.map(String);
  if (!choices) return String(given);
  return choices.includes(text) ? text : choices.find((choice) => choice.toLowerCase() === text.toLowerCase());
}

function objectIn(answer: unknown): JsonObject | undefined {
  try {
    const value: unknown = typeof answer === 'string' ? JSON.parse(answer) : answer;
    return isObject(value) ? value : undefined;
  } catch {
    return undefined;
  }
}

function filledIn({ properties, required = [] }: Question['requestedSchema'], given: JsonObject): Response | string {
  const content: [string, Value][] = [];
  for (const [name, field] of Object.entries(properties)) {
    const raw = (Object.hasOwn(given, name) ? given[name] : undefined) ?? (isObject(field) ? field.default : undefined);
    if (raw == null && !required.includes(name)) continue;
    const value = valueFor(raw, field);
    if (value === undefined) return raw == null ? `The answer lacks "${name}".` : `The answer does not fit "${name}".`;
    content.push([name, value]);
  }
  return { action: 'accept', content: Object.fromEntries(content) };
}

/**
 * What to tell the server, or else a sentence on why the answer does not fit. An answer is an object with the form's
 * fields, a bare value when the form needs only one, or MCP's own `{action, content}`.
 */
export function responseTo({ requestedSchema: form }: Question, answer: unknown): Response | string {
  const names = Object.keys(form.properties);
  const given = objectIn(answer);
  if (given) {
    const action = names.includes('action') ? undefined : given.action;
    if (action === 'decline' || action === 'cancel') return { action };
    const fields = action === 'accept' ? (objectIn(given.content) ?? {}) : given;
    const [only, ...others] = Object.keys(fields);
    if (only === 'text' && others.length === 0 && !names.includes(only) && typeof fields.text === 'string') {
      return responseTo({ message: '', requestedSchema: form }, fields.text);
    }
    const unknown = Object.keys(fields).find((name) => !names.includes(name));
    return unknown === undefined ? filledIn(form, fields) : `There is no field "${unknown.slice(0, 100)}".`;
  }
  if (names.length === 0) {
    const agrees = valueFor(answer, { type: 'boolean' });
    if (agrees === undefined) return 'Answer yes or no.';
    return agrees ? { action: 'accept', content: {} } : { action: 'decline' };
  }
  const needed = names.length === 1 ? names : (form.required ?? []);
  return needed.length === 1 ? filledIn(form, { [needed[0]!]: answer }) : 'Answer with a JSON object.';
}
