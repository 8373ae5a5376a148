/** Bounds what a check can cost, so that only one which could be slow pays for a time limit. */
import { isObject } from '@a2a-hub/a2a/cards/model';

export interface SchemaCost {
  /** Steps for each unit of a value's size. Infinite when there is no such bound, as for a recursive schema. */
  weight: number;
  /** Some keyword compares every part of a value with every other. */
  quadratic: boolean;
}

/** Formats whose checks are linear in the text. */
const LINEAR_FORMATS = /^(date|time|date-time|uuid|ipv4|int32|int64|float|double|password|binary)$/;
const ANNOTATIONS = new Set(['title', 'description', '$comment', '$schema']);
/** These make a `$ref` mean something other than a pointer from the root. */
const REBASING = new Set(['$id', '$dynamicRef', '$recursiveRef']);

function pointedAt(root: unknown, ref: string): unknown {
  if (!/^#(\/[\w$.-]+)*$/.test(ref)) return undefined;
  const step = (node: unknown, key: string): unknown => (node as Record<string, unknown> | null | undefined)?.[key];
  return ref.split('/').slice(1).reduce(step, root);
}

export function costOf(root: unknown, patternWeight: (pattern: string) => number): SchemaCost {
  const weights = new Map<object, number>();
  let quadratic = false;

  function weighText(key: string, text: string, atRoot: boolean): number {
    if (REBASING.has(key)) return key === '$id' && atRoot ? 0 : Infinity;
    if (key === 'pattern') return patternWeight(text);
    if (key === 'format') return LINEAR_FORMATS.test(text) ? 1 : Infinity;
    if (key !== '$ref') return ANNOTATIONS.has(key) ? 0 : 1;
    const target = pointedAt(root, text);
    return target === undefined ? Infinity : weigh(target);
  }

  function weigh(node: unknown): number {
    if (typeof node !== 'object' || node === null) return 1;
    const known = weights.get(node);
    if (known !== undefined) return known;
    // Whoever meets this node again before it is weighed has found a cycle.
    weights.set(node, Infinity);
    let weight = 1;
    for (const [key, member] of Object.entries(node) as [string, unknown][]) {
      quadratic ||= key === 'uniqueItems';
      weight += typeof member === 'string' ? weighText(key, member, node === root) : weigh(member);
      if (key === 'patternProperties' && isObject(member)) {
        for (const pattern of Object.keys(member)) weight += patternWeight(pattern);
      }
    }
    weights.set(node, weight);
    return weight;
  }

  return { weight: weigh(root), quadratic };
}

const CHARACTERS_PER_UNIT = 8;

/** A unit for each part of the value, and for each few characters. It stops counting once past `limit`. */
export function sizeUpTo(value: unknown, limit: number): number {
  if (typeof value === 'string') return 1 + value.length / CHARACTERS_PER_UNIT;
  let size = 1;
  if (typeof value !== 'object' || value === null) return size;
  for (const key of Array.isArray(value) ? value.keys() : Object.keys(value)) {
    size += sizeUpTo(key, limit) + sizeUpTo((value as Record<string, unknown>)[key], limit - size);
    if (size > limit) break;
  }
  return size;
}
