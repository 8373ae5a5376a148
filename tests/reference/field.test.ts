import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { OPERATOR_KEY } from '../support/core.ts';
import { startTestHub, type TestHub } from '../support/hub.ts';
import { expectSoundBooks } from '../support/money.ts';

/** Each script starts agents on loopback that behave as some framework does, hires them, and prints its verdicts. */
const folder = join(process.env.HUB_REFERENCE_DATA ?? '../shared', 'field');
const scripts = readdirSync(folder).filter((name) => name.endsWith('.mjs') && name !== 'kit.mjs');

let hub: TestHub;
beforeAll(async () => void (hub = await startTestHub()));
afterAll(async () => {
  await expectSoundBooks(hub).finally(() => hub.close());
});

test.concurrent.for(scripts)('the agents of %s are paid for answers only', async (name, { signal }) => {
  const env = { HUB_URL: hub.url, HUB_OPERATOR_KEY: OPERATOR_KEY };
  const script = spawn(process.execPath, [join(folder, name)], { env, signal });
  const [verdicts, errors, [status]] = await Promise.all([
    text(script.stdout),
    text(script.stderr),
    once(script, 'close'),
  ]);
  expect(status, verdicts + errors).toBe(0);
  expect(verdicts).toMatch(/^PASS /m);
});
