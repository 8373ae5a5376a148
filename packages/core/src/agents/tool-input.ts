import { isObject } from '@a2a-hub/a2a/cards/model';
import { inexactNumbers } from '@a2a-hub/contracts/exact-numbers';
import { parseJson, requireStorable } from '../platform/json.ts';

/** Many A2A clients send nothing but text. For a tool or an operation, text that is a JSON object is that object. */
export function toolInput(input: unknown): unknown {
  if (typeof input !== 'string' || !/^\s*{/.test(input)) return input;
  try {
    const value = parseJson(input);
    requireStorable(value);
    return isObject(value) && inexactNumbers(input).next().done ? value : input;
  } catch {
    return input;
  }
}
