import { randomUUID } from 'node:crypto';
import { rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { pathToFileURL } from 'node:url';
import { startApi } from '../../apps/api/src/server.ts';
import { openHub } from '@a2a-hub/core/platform/hub';
import { readSettings } from '@a2a-hub/core/platform/settings';
import { startWorker } from '../../apps/worker/src/worker.ts';
import type { Logger } from 'pino';
import { movableClock, OPERATOR_KEY, testEnvironment } from './core.ts';
import { createTestDatabase } from './database.ts';

type Environment = Record<string, string | undefined>;
type HeaderValues = Record<string, string>;

export interface TestResponse {
  status: number;
  /** Parsed when the answer is JSON, else its text. */
  body: any;
  headers: Headers;
}

/**
 * A path is under `/a2a/v1`, unless it is a whole URL. A string or bytes as the body are sent as they are, and
 * anything else as JSON.
 */
export function apiClient(url: string, credential?: string, defaultHeaders: HeaderValues = {}) {
  const headers: HeaderValues = { ...(credential && { authorization: `Bearer ${credential}` }), ...defaultHeaders };
  async function request(method: string, path: string, body?: unknown, extra?: HeaderValues): Promise<TestResponse> {
    const sent = new Headers({ ...(body !== undefined && { 'content-type': 'application/json' }), ...headers });
    for (const [name, value] of Object.entries(extra ?? {})) sent.set(name, value);
    const response = await fetch(path.startsWith('http') ? path : `${url}/a2a/v1${path}`, {
      method,
      headers: sent,
      body: typeof body === 'string' || body instanceof Uint8Array ? body : JSON.stringify(body),
      redirect: 'manual',
    });
    // Through a Buffer, which keeps a byte-order mark.
    const text = Buffer.from(await response.arrayBuffer()).toString();
    const isJson = text !== '' && /[/+]json($|;)/.test(response.headers.get('content-type') ?? '');
    return { status: response.status, body: isJson ? JSON.parse(text) : text, headers: response.headers };
  }
  const verb = (method: string) => (path: string, body?: unknown, extra?: HeaderValues) =>
    request(method, path, body, extra);
  return {
    headers,
    request,
    get: verb('GET'),
    post: verb('POST'),
    put: verb('PUT'),
    patch: verb('PATCH'),
    delete: verb('DELETE'),
  };
}
export type ApiClient = ReturnType<typeof apiClient>;

/** The body of an answer that must have succeeded. */
export function bodyOf({ status, body }: TestResponse) {
  if (status >= 300) throw new Error(`The hub answered ${status}: ${JSON.stringify(body)}`);
  return body;
}

/** Clients for the hub at `url`, which may be another process. */
export function clientsOf(url: string, operatorKey = OPERATOR_KEY) {
  const operator = apiClient(url, operatorKey);
  return {
    operator,
    anonymous: apiClient(url),
    client: (credential: string) => apiClient(url, credential),
    /** A client with a new tenant's first key. */
    async newTenant(options: { name?: string; credit?: string | number; currency?: string } = {}) {
      const { name = 'Test tenant', credit, currency = 'USD' } = options;
      const tenant = bodyOf(await operator.post('/tenants', { name }));
      const {
        tenant_id: tenantId,
        key_id: keyId,
        api_key: apiKey,
      } = tenant as Record<'tenant_id' | 'key_id' | 'api_key', string>;
      if (credit) bodyOf(await operator.post(`/tenants/${tenantId}/credits`, { amount: credit, currency }));
      return { ...apiClient(url, apiKey), tenantId, keyId, apiKey };
    },
  };
}
export type TestTenant = Awaited<ReturnType<ReturnType<typeof clientsOf>['newTenant']>>;

interface InstanceOptions {
  /** False leaves background work undone. */
  worker?: boolean;
  log?: Logger;
}

export async function startInstance(
  environment: Environment,
  clock: ReturnType<typeof movableClock>,
  options: InstanceOptions,
) {
  const hub = await openHub(readSettings(environment), { clock, log: options.log });
  const api = await startApi(hub, { checkResponses: true }).catch(async (error) => {
    await hub.close();
    throw error;
  });
  const worker = options.worker === false ? undefined : await startWorker(hub);
  let closing: Promise<void> | undefined;
  async function close() {
    await api.close();
    await worker?.close();
    await hub.close();
  }
  return {
    hub,
    clock,
    url: api.url,
    ...clientsOf(api.url, hub.settings.HUB_OPERATOR_KEY),
    close: () => (closing ??= close()),
  };
}

/** The API and a worker in this process, on a database of their own. */
export async function startTestHub(overrides: Environment = {}, options: InstanceOptions = {}) {
  const database = await createTestDatabase();
  const filesFolder = join(tmpdir(), `a2a-hub-files-${randomUUID()}`);
  const environment = testEnvironment(database.url, {
    PORT: '0',
    REDIS_URL: process.env.TEST_REDIS_URL,
    HUB_FILES_URL: pathToFileURL(filesFolder).href,
    ...overrides,
  });
  const first = await startInstance(environment, movableClock(), options);
  const instances = [first];
  return {
    ...first,
    databaseUrl: database.url,
    filesFolder,
    /** Stops this instance and keeps the database, for another to take over. */
    stop: first.close,
    /** Another instance of the same hub: the same database, clock and public URL, on a port of its own. */
    async startAnother(changes: Environment = {}, itsOptions = options) {
      const shared = { ...environment, HUB_PUBLIC_URL: first.hub.settings.HUB_PUBLIC_URL, PORT: '0', ...changes };
      instances.push(await startInstance(shared, first.clock, itsOptions));
      return instances.at(-1)!;
    },
    async close() {
      await Promise.all(instances.map((instance) => instance.close()));
      await Promise.all([database.drop(), rm(filesFolder, { recursive: true, force: true })]);
    },
  };
}
export type TestHub = Awaited<ReturnType<typeof startTestHub>>;

/** Polls until `check` neither throws nor gives false or null, and returns what it gave. */
export async function eventually<Value>(check: () => Value | Promise<Value>, timeoutMs = 30_000) {
  const deadline = performance.now() + timeoutMs;
  for (let pauseMs = 10; ; pauseMs = Math.min(pauseMs * 1.5, 200)) {
    try {
      const value = await check();
      if (value !== false && value !== null) return value as Exclude<Value, false | null>;
      throw new Error(`Still not true after ${timeoutMs} ms: ${check.toString()}`);
    } catch (error) {
      if (performance.now() > deadline) throw error;
    }
    await sleep(pauseMs);
  }
}
