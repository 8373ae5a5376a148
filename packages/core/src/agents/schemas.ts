import { targetErrors } from '@a2a-hub/a2a/tools/http-target';
import type { CardWarning, JsonSchema } from '@a2a-hub/contracts/agents';
import type { FieldError } from '@a2a-hub/contracts/errors';
import { say } from '@a2a-hub/contracts/reasons';
import { LRUCache } from 'lru-cache';
import { SECOND_MS } from '../platform/clock.ts';
import { invalidFields } from '../platform/errors.ts';
import { storableText } from '../platform/json.ts';
import { turnOf } from '../platform/unpaid.ts';
import { inSchemaProcess } from './schema-processes.ts';
import { OutOfTime, processorStopwatch, withinTime } from './schema-time.ts';
import { doSchemaJob, type SchemaJob, type Timer, TooSlowHere, type Verdict } from './schema-work.ts';
import { toolInput } from './tool-input.ts';
import { planOf, toolOf, type VersionContent } from './versions.ts';

/** Work is first tried in this process, where it holds everyone up, and so for no longer than this. */
const HERE_LIMIT_MS = 40;
/** Work that took longer than this uses up its tenant's credit. */
const NOTICEABLE_MS = 5;
/** Each such millisecond is paid for with this many in which the tenant's work goes straight to another process. */
const REST_FACTOR = 100;
const CREDIT_MS = 5 * SECOND_MS;

const restsUntil = new LRUCache<string, number>({ max: 10_000 });

function timerHere(tenantId: string): Timer {
  return (_limitMs, work) => {
    const restUntil = Math.max(restsUntil.get(tenantId) ?? -Infinity, performance.now() - CREDIT_MS);
    if (restUntil > performance.now()) throw new TooSlowHere();
    const [startMs, processorMs] = [performance.now(), processorStopwatch()];
    try {
      return withinTime(HERE_LIMIT_MS, work);
    } catch (error) {
      throw error instanceof OutOfTime ? new TooSlowHere() : error;
    } finally {
      // Other threads add to the one, and a busy machine to the other.
      const usedMs = Math.min(processorMs(), performance.now() - startMs);
      if (usedMs > NOTICEABLE_MS) restsUntil.set(tenantId, restUntil + usedMs * REST_FACTOR);
    }
  };
}

/** Slow work leaves this process, and only its own tenant waits for it. */
async function verdictOn(tenantId: string, job: SchemaJob): Promise<Verdict> {
  try {
    return doSchemaJob(job, timerHere(turnOf(tenantId)));
  } catch (error) {
    if (!(error instanceof TooSlowHere)) throw error;
    return inSchemaProcess(turnOf(tenantId), job);
  }
}

/** Refuses a tenant's schema that cannot be used, and warns of what in it will not be checked. */
export async function vetSchema(schema: JsonSchema | null, path: string, tenantId: string): Promise<CardWarning[]> {
  if (schema === null) return [];
  const { errors, skippedPatterns = [] } = await verdictOn(tenantId, { kind: 'vet', schema, path });
  if (errors.length > 0) throw invalidFields(errors);
  return skippedPatterns.map((pattern) => ({
    code: 'pattern_skipped',
    path,
    ...say('pattern_skipped', { pattern: storableText(pattern, 200) }),
  }));
}

/**
 * What is wrong with a task's input or output under a version's schema. Empty when it fits. The check takes the turn of
 * `senderId`, whose value it is, so that nobody can use up the turns of another's agent.
 */
export async function checkValue(
  version: Pick<VersionContent, 'inputSchema' | 'outputSchema'> & Partial<Pick<VersionContent, 'connection'>>,
  side: 'input' | 'output',
  given: unknown,
  senderId: string,
): Promise<FieldError[]> {
  const tool = side === 'input' && version.connection ? toolOf(version.connection) : undefined;
  const value = tool ? toolInput(given) : given;
  const schema = side === 'input' ? version.inputSchema : version.outputSchema;
  const takesAll = schema === null || schema === true;
  const errors = takesAll ? [] : (await verdictOn(senderId, { kind: 'check', schema, path: side, value })).errors;
  const plan = planOf(tool);
  if (errors.length > 0 || !plan) return errors;
  // No schema that the owner sets in the document's place lets a value out of its parameter.
  return targetErrors(plan, value);
}
