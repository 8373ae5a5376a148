/** An OpenAPI document and those that it refers to. Nothing here fetches or opens anything. */
import { isObject, type JsonObject } from '@a2a-hub/a2a/cards/model';
import { DocumentFault, readDocument, textOfFile } from '@a2a-hub/contracts/documents';
import { type Said, say } from '@a2a-hub/contracts/reasons';
import { $RefParser } from '@apidevtools/json-schema-ref-parser';
import { CORE_SCHEMA, load, mergeTag, YAMLException } from 'js-yaml';

/** A document, or one operation in it, that cannot be used. */
export class Unusable extends Error {
  readonly said: Said;

  constructor(said: Said) {
    super(said.message);
    this.said = said;
  }
}

const DEPTH = 128;
/** YAML's aliases can make far more values than a document has bytes. */
const VALUES_PER_BYTE = 10;
const SPARE_VALUES = 100_000;
const LONGEST_CHAIN = 32;
const YAML_SCHEMA = CORE_SCHEMA.withTags(mergeTag);
const NO_FETCHING = { resolve: { external: false, file: false, http: false } } as const;

function syntaxFault(format: string, place: { line: number; column: number }, problem: string): Unusable {
  return new Unusable(say('openapi_syntax', { format, line: place.line, column: place.column, problem }));
}

async function parseText(text: string): Promise<unknown> {
  if (/^\s*</.test(text)) throw new Unusable(say('openapi_is_page'));
  if (text.trim() === '') throw new Unusable(say('openapi_empty'));
  if (!/^\s*([{[]|\/[/*])/.test(text)) return load(text, { schema: YAML_SCHEMA, maxDepth: DEPTH });
  try {
    return JSON.parse(text);
  } catch {
    // Slower, but it passes over comments and last commas, and says where any other mistake is.
    return readDocument(text, { format: 'JSON' });
  }
}

async function parse(bytes: Uint8Array): Promise<unknown> {
  try {
    return await parseText(textOfFile(bytes));
  } catch (error) {
    if (error instanceof YAMLException) {
      if (error.reason.includes('maxDepth')) throw new Unusable(say('openapi_too_deep', { limit: DEPTH }));
      const { line = 0, column = 0 } = error.mark ?? {};
      throw syntaxFault('YAML', { line: line + 1, column: column + 1 }, error.reason.slice(0, 200));
    }
    if (!(error instanceof DocumentFault)) throw error;
    if (error.place) throw syntaxFault('JSON', error.place, error.message);
    throw new Unusable(error.kind === 'encoding' ? say('openapi_not_utf8') : say('openapi_too_deep', { limit: DEPTH }));
  }
}

/** Bounds the document, and makes each reference mean the same wherever it is read. */
function settle(document: unknown, byteLength: number, spell: (reference: string) => string): void {
  let valuesLeft = byteLength * VALUES_PER_BYTE + SPARE_VALUES;
  (function visit(value: unknown, depth: number): void {
    if (--valuesLeft < 0) throw new Unusable(say('openapi_too_complex'));
    if (typeof value !== 'object' || value === null) return;
    if (depth > DEPTH) throw new Unusable(say('openapi_too_deep', { limit: DEPTH }));
    if (isReference(value)) value.$ref = spell(value.$ref);
    for (const inner of Object.values(value)) visit(inner, depth + 1);
  })(document, 1);
}

export function isReference(value: unknown): value is JsonObject & { $ref: string } {
  return isObject(value) && typeof value.$ref === 'string';
}

export class Documents {
  /** Documents that were needed and not given. Each was read as empty, so what came of that is not to be used. */
  readonly missing = new Set<string>();
  readonly url: string;
  root: JsonObject = {};
  readonly #parsed = new Map<string, $RefParser['$refs']>();

  constructor(url: string) {
    this.url = url;
  }

  async add(url: string, bytes: Uint8Array): Promise<void> {
    const isRoot = url === this.url;
    try {
      const value = await parse(bytes);
      settle(value, bytes.length, (ref) => (isRoot && ref.startsWith('#') ? ref : (URL.parse(ref, url)?.href ?? ref)));
      const document = typeof value === 'object' && value !== null ? value : {};
      if (isRoot) this.root = document as JsonObject;
      this.#parsed.set(url, await new $RefParser().resolve(url, document, NO_FETCHING));
    } catch (error) {
      if (isRoot || !(error instanceof Unusable)) throw error;
      throw new Unusable(say('at_address', { url, cause: error.said }));
    }
  }

  /** What a reference leads to, or else the value itself. Anything but an object is read as an empty one. */
  resolve(value: unknown): JsonObject {
    let found = value;
    for (let steps = 0; isReference(found); steps++) {
      const { $ref } = found;
      const dangling = (): Unusable => new Unusable(say('openapi_ref_missing', { ref: $ref.slice(0, 300) }));
      const [address, pointer = ''] = $ref.split('#');
      const references = this.#parsed.get(address || this.url);
      if (!references) {
        this.missing.add(address!);
        return {};
      }
      if (steps === LONGEST_CHAIN) throw dangling();
      try {
        found = references.get(`#${pointer}`, NO_FETCHING as never);
      } catch {
        throw dangling();
      }
    }
    return isObject(found) ? found : {};
  }
}
