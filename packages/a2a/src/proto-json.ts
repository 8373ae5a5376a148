import { z } from 'zod';

export function isObject(value: unknown): value is Record<string, unknown> {
  return typeof value === 'object' && value !== null && !Array.isArray(value);
}

/**
 * An object as ProtoJSON reads it: a key may be in snake_case, null and the empty string mean absent, and unknown keys
 * are dropped. `present` lists the empty values that a key keeps, as the members of a `oneof` do.
 */
export function protoObject<Shape extends z.ZodRawShape>(
  shape: Shape,
  present: Partial<Record<keyof Shape, unknown[]>> = {},
): z.ZodType<z.output<z.ZodObject<Shape>>> {
  const keys = Object.keys(shape).map((key) => [key, key.replace(/[A-Z]/g, '_$&').toLowerCase()] as const);
  return z.preprocess((given) => {
    if (!isObject(given)) return given;
    const fields: Record<string, unknown> = {};
    for (const [key, snakeKey] of keys) {
      const value = given[key] === undefined ? given[snakeKey] : given[key];
      if (value !== undefined && ((value !== null && value !== '') || present[key]?.includes(value)))
        fields[key] = value;
    }
    return fields;
  }, z.object(shape));
}

/** An enum by name or by number. `names` are in the order of their numbers, from `firstNumber`. */
export function protoEnum<const Name extends string>(names: readonly Name[], firstNumber = 0): z.ZodType<Name> {
  return z.preprocess(
    (given) => (typeof given === 'number' ? (names[given - firstNumber] ?? given) : given),
    z.enum(names),
  );
}

/** A count, which ProtoJSON and query strings may spell as text. */
export function protoCount(min: number, max = 2 ** 31 - 1): z.ZodType<number> {
  return z.preprocess(
    (given) => (typeof given === 'string' && /^-?\d+$/.test(given.trim()) ? Number(given) : given),
    z.int().min(min).max(max),
  );
}

/** A list that stops at its first wrong item, so that a long list of mistakes is refused quickly. */
export function listOf<Item>(item: z.ZodType<Item>, minimum = 0): z.ZodType<Item[]> {
  return z
    .array(z.unknown())
    .min(minimum, 'Give at least one.')
    .transform((given, context) => {
      const items: Item[] = [];
      for (const [index, value] of given.entries()) {
        const parsed = item.safeParse(value);
        if (!parsed.success) {
          for (const { path, message } of parsed.error.issues)
            context.issues.push({ code: 'custom', input: value, path: [index, ...path], message });
          return z.NEVER;
        }
        items.push(parsed.data);
      }
      return items;
    });
}
