import { OTHER_SPELLINGS } from '@a2a-hub/contracts/spellings';
import { z } from 'zod';

export type JsonSchema = z.core.JSONSchema.JSONSchema;

export interface Converted {
  schema: JsonSchema;
  /** The named and the recursive schemas in it, which it refers to as `#/$defs/<name>`. */
  models: Record<string, JsonSchema>;
}

function addForm(schema: JsonSchema, other: JsonSchema): void {
  const usual = { ...schema };
  for (const keyword of Object.keys(usual)) delete schema[keyword];
  schema.anyOf = [usual, other];
}

/** The JSON Schema of what a caller sends (`input`) or receives (`output`). */
export function jsonSchemaOf(source: z.ZodType, io: 'input' | 'output'): Converted {
  // Wrapped, so that a named model is a reference even at the top.
  const { items, $defs = {} } = z.toJSONSchema(z.array(source), {
    io,
    unrepresentable: 'any',
    override({ zodSchema, jsonSchema }) {
      // A later release may add fields to any answer.
      if (io === 'output' && jsonSchema.additionalProperties === false) delete jsonSchema.additionalProperties;
      const other = io === 'input' && OTHER_SPELLINGS.get(zodSchema);
      if (other) addForm(jsonSchema, jsonSchemaOf(other, io).schema);
    },
  });
  return { schema: items as JsonSchema, models: $defs as Converted['models'] };
}

/** The fields of an object that a caller sends. */
export function fieldsOf(source: z.ZodType | undefined): { name: string; required: boolean; schema: JsonSchema }[] {
  if (!source) return [];
  const { schema, models } = jsonSchemaOf(source, 'input');
  const { properties = {}, required = [] } = models[schema.$ref?.split('/').at(-1) ?? ''] ?? schema;
  return Object.entries(properties).map(([name, field]) => ({
    name,
    required: required.includes(name),
    schema: field as JsonSchema,
  }));
}
