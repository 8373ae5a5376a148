/** Reads and checks every row of a new batch, in memory that does not grow with their number. */
import { setImmediate } from 'node:timers/promises';
import { BATCH_LIMITS, type BatchInput } from '@a2a-hub/contracts/batches';
import type { FieldError } from '@a2a-hub/contracts/errors';
import { saidOf, say } from '@a2a-hub/contracts/reasons';
import { type AgentVersion, checkValue } from '../../agents/index.ts';
import { openFile } from '../../files/index.ts';
import { candidatesFor, noOffer, offerFrom, rulesOutAgent } from '../../hiring/index.ts';
import type { Actor } from '../../platform/actor.ts';
import { HubError, invalidField, invalidFields } from '../../platform/errors.ts';
import { type Hub, perHub } from '../../platform/hub.ts';
import { requireStorable } from '../../platform/json.ts';
import { createTurns } from '../../platform/turns.ts';
import { turnOf } from '../../platform/unpaid.ts';
import { ROW_TOO_LARGE } from '../rows/lines.ts';
import { type GivenRow, listedRows, rowsOfFile } from '../rows/read.ts';
import type { RowPrice } from './terms.ts';

/** When the hub chooses the agents, a row must fit one of the best few. */
const AGENTS_TRIED = 5;
const MOST_ERRORS = 20;
const SLICE = { rows: 500, bytes: 1024 * 1024 };
const TOO_LARGE = say('batch_too_large', { mib: BATCH_LIMITS.bytes / 2 ** 20 });
const TOO_MANY = say('batch_too_many_rows', { limit: BATCH_LIMITS.rows });

/** A slow schema can make one batch take hours to check, so it gives up its slot after this long and queues again. */
const TURN_MS = 100;

/** A tenant has one batch open for reading at a time, and those that are open take turns at a few slots. */
const turnsOf = perHub(() => ({
  open: createTurns({ total: Infinity, each: 1 }),
  slots: createTurns({ total: 4, each: 1 }),
}));

type Source = Pick<BatchInput, 'inputs' | 'file_id'>;

async function versionsFor(hub: Hub, { need, listing }: RowPrice): Promise<AgentVersion[]> {
  if (listing) return [listing.version];
  const [versions, refusals]: [AgentVersion[], HubError[]] = [[], []];
  for await (const candidate of candidatesFor(hub, need, { exclude: need.parent?.ancestorAgents ?? [] })) {
    try {
      if (versions.push((await offerFrom(hub, need, candidate)).listing.version) === AGENTS_TRIED) break;
    } catch (error) {
      if (!rulesOutAgent(error)) throw error;
      refusals.push(error);
    }
  }
  if (versions.length === 0) throw await noOffer(hub, need, refusals);
  return versions;
}

async function rowsOf(
  hub: Hub,
  actor: Actor,
  { inputs, file_id }: Source,
): Promise<AsyncIterable<GivenRow> | GivenRow[]> {
  if ((inputs === undefined) === (file_id === undefined)) throw invalidField('inputs', say('batch_rows_twice'));
  if (inputs && inputs.length > BATCH_LIMITS.rows) throw invalidField('inputs', TOO_MANY);
  if (inputs) return listedRows(inputs);
  const { file, read } = await openFile(hub, actor, file_id!);
  if (file.size > BATCH_LIMITS.bytes) throw invalidField('file_id', TOO_LARGE, 'too_large');
  return rowsOfFile(await read(), file);
}

/** The row's input as JSON, or else what the best agent finds wrong with it. */
async function checkedRow(row: GivenRow, versions: AgentVersion[], tenantId: string): Promise<string | FieldError[]> {
  let first: FieldError[] | undefined;
  for (const version of versions) {
    try {
      const input = row.inputFor(version.inputSchema);
      const json = JSON.stringify(input);
      if (json.includes('\\u')) requireStorable({ input });
      if (Buffer.byteLength(json) > BATCH_LIMITS.rowBytes) return [{ path: '', ...ROW_TOO_LARGE }];
      const errors = await checkValue(version, 'input', input, tenantId);
      if (errors.length === 0) return json;
      first ??= errors;
    } catch (error) {
      if (!(error instanceof HubError) || error.status >= 500) throw error;
      first ??= error.members.errors ?? [{ path: '', ...saidOf(error) }];
    }
  }
  return first!;
}

function placed({ line }: GivenRow, index: number, { path, ...said }: FieldError): FieldError {
  const inner = path.replace(/^input\b\.?/, '');
  if (line === undefined) return { path: ['inputs', index, inner].filter((step) => step !== '').join('.'), ...said };
  return {
    path: 'file_id',
    ...(inner ? say('at_cell', { line, field: inner, cause: said }) : say('at_line', { line, cause: said })),
  };
}

/** Hands the inputs to `keep`, a slice at a time, and throws with the first rows that are wrong. */
export async function takeIn(
  hub: Hub,
  actor: Actor,
  source: Source,
  price: RowPrice,
  keep: (firstIndex: number, inputs: string[]) => Promise<unknown> = () => setImmediate(),
): Promise<{ total: number; bytes: number }> {
  const { tenantId } = price.need.payer;
  const path = source.inputs ? 'inputs' : 'file_id';
  const versions = await versionsFor(hub, price);
  const [{ open, slots }, party] = [turnsOf(hub), turnOf(tenantId)];
  const close = await open.take(party);
  let freeSlot = await slots.take(party);
  let turnEndMs = performance.now() + TURN_MS;
  const errors: FieldError[] = [];
  let [total, bytes, sliceBegan] = [0, 0, 0];
  let slice: string[] = [];
  try {
    for await (const row of await rowsOf(hub, actor, source)) {
      if (total === BATCH_LIMITS.rows) throw invalidField(path, TOO_MANY);
      if (performance.now() > turnEndMs) {
        freeSlot();
        freeSlot = await slots.take(party);
        turnEndMs = performance.now() + TURN_MS;
      }
      const checked = await checkedRow(row, versions, tenantId);
      if (typeof checked === 'string') {
        slice.push(checked);
        bytes += Buffer.byteLength(checked);
      } else if (errors.push(placed(row, total, checked[0]!)) === MOST_ERRORS) break;
      total++;
      if (bytes > BATCH_LIMITS.bytes) throw invalidField(path, TOO_LARGE, 'too_large');
      if (slice.length < SLICE.rows && bytes - sliceBegan < SLICE.bytes) continue;
      await (errors.length === 0 ? keep(total - slice.length, slice) : setImmediate());
      [slice, sliceBegan] = [[], bytes];
    }
    if (errors.length > 0) throw invalidFields(errors, 'input_invalid');
    if (total === 0) throw invalidField(path, say('batch_empty'));
    await keep(total - slice.length, slice);
    return { total, bytes };
  } finally {
    freeSlot();
    close();
  }
}
