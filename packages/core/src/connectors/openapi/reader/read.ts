import { choiceOf } from '@a2a-hub/a2a/tools/card';
import { METHODS } from '@a2a-hub/a2a/tools/http-target';
import { type Said, say } from '@a2a-hub/contracts/reasons';
import { namesWished, type Offering, type Wish } from '../../tool-offering.ts';
import { Documents, Unusable } from './documents.ts';
import { describeOperation, type Operation, wordsOf } from './operation.ts';

export interface ReadingJob {
  url: string;
  /** By their URLs: the one at `url`, and those that earlier readings missed. */
  documents: Map<string, Uint8Array>;
  wish: Wish;
  /** The headers that the owner's credentials fill, which no requester gives. */
  ownHeaders: string[];
}

export type Reading = Offering | { missing: string[] } | { refusal: Said };

/** Only so many are offered as choices. Any other can still be named. */
const CHOICES = 5000;
const NAME_CHARACTERS = 500;

function requireVersion({ root }: Documents): void {
  const version = root.openapi ?? root.swagger;
  if (typeof version !== 'string' && typeof version !== 'number') throw new Unusable(say('openapi_unnamed'));
  if (!/^3(\.|$)/.test(String(version).trim())) {
    throw new Unusable(say('openapi_version', { version: String(version).slice(0, 20) }));
  }
}

/** An operation goes by its `operationId`, unless it has none or shares it. */
function operationsIn(documents: Documents): Operation[] {
  const paths = Object.entries(documents.resolve(documents.root.paths)).filter(([path]) => !path.startsWith('x-'));
  const found = paths.flatMap(([path, item]) => {
    const shared = documents.resolve(item);
    return METHODS.filter((method) => shared[method.toLowerCase()]).map((method) => {
      const own = documents.resolve(shared[method.toLowerCase()]);
      const id = typeof own.operationId === 'string' ? own.operationId.trim() : '';
      return { name: id.length > NAME_CHARACTERS ? '' : id, method, path, shared, own };
    });
  });
  const counts = new Map<string, number>();
  for (const { name } of found) counts.set(name, (counts.get(name) ?? 0) + 1);
  return found.map((each) => (each.name && counts.get(each.name) === 1 ? each : { ...each, name: routeOf(each) }));
}

function routeOf({ method, path }: Pick<Operation, 'method' | 'path'>): string {
  return `${method} ${path}`;
}

function offeringOf(documents: Documents, { wish, ownHeaders }: ReadingJob): Offering {
  requireVersion(documents);
  const operations = operationsIn(documents);
  const choices = operations
    .slice(0, CHOICES)
    .map((each) => choiceOf({ name: each.name.slice(0, 2048), description: wordsOf(each), title: routeOf(each) }));
  const picked = namesWished(wish, choices).map((name) => {
    const route = name.replace(/^(\w+)\s+/, (_start, method: string) => `${method.toUpperCase()} `);
    const operation =
      operations.find((each) => each.name === name) ?? operations.find((each) => routeOf(each) === route);
    try {
      return operation ? { name, described: describeOperation(documents, operation, ownHeaders) } : { name };
    } catch (error) {
      if (!(error instanceof Unusable)) throw error;
      return { name, refusal: error.said };
    }
  });
  return { choices, picked };
}

/** Describes the wished operations, or says which other documents that takes. */
export async function readOpenApi(job: ReadingJob): Promise<Reading> {
  const documents = new Documents(job.url);
  try {
    for (const [url, bytes] of job.documents) await documents.add(url, bytes);
    const offering = offeringOf(documents, job);
    return documents.missing.size > 0 ? { missing: [...documents.missing] } : offering;
  } catch (error) {
    if (error instanceof RangeError) return { refusal: say('openapi_too_complex') };
    if (!(error instanceof Unusable)) throw error;
    return { refusal: error.said };
  }
}
