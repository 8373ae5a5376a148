import { randomUUID } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import { request } from 'undici';
import type { Records } from './records.ts';

export interface Answer {
  status: number;
  body: any;
}

/** The run's patience has ended, and the client stops where it is. */
export class GaveUp extends Error {}

const PAUSE_MS = 250;

/** A client as the docs advise: it tries either API process until one answers, under one idempotency key. */
export function patientClient(urls: string[], records: Records) {
  let turn = 0;
  const activities = new Set<Promise<unknown>>();

  async function call(
    credential: string,
    path: string,
    body?: object,
    method = body ? 'POST' : 'GET',
  ): Promise<Answer> {
    const isFile = Buffer.isBuffer(body);
    const type = isFile ? 'application/octet-stream' : 'application/json';
    const headers = {
      authorization: `Bearer ${credential}`,
      ...(body && { 'content-type': type, 'idempotency-key': randomUUID() }),
    };
    const sent = isFile ? body : JSON.stringify(body);
    const options = { method, headers, body: sent, headersTimeout: 30_000 };
    while (Date.now() < client.giveUpAt) {
      const answer = await request(`${urls[turn++ % urls.length]}/a2a/v1${path}`, options)
        .then(async (reply) => ({ status: reply.statusCode, body: await reply.body.json() }))
        .catch(() => null);
      if (answer && answer.status < 500) return answer;
      if (answer?.status === 500) records.surprises.push(`${method} ${path} answered 500`);
      await sleep(PAUSE_MS);
    }
    throw new GaveUp(`${path} got no answer in time`);
  }

  /** The bytes at a file's address, from either process. A signed address needs no credential. */
  async function download(address: string, credential?: string): Promise<Buffer> {
    const { pathname, search } = new URL(address);
    const options = { headers: credential ? { authorization: `Bearer ${credential}` } : {}, headersTimeout: 30_000 };
    while (Date.now() < client.giveUpAt) {
      const answer = await request(`${urls[turn++ % urls.length]}${pathname}${search}`, options)
        .then(async (reply) => ({ status: reply.statusCode, bytes: Buffer.from(await reply.body.arrayBuffer()) }))
        .catch(() => null);
      if (answer?.status === 200) return answer.bytes;
      if (answer && answer.status <= 500) throw new Error(`${pathname} answered ${answer.status}`);
      await sleep(PAUSE_MS);
    }
    throw new GaveUp(`${pathname} got no answer in time`);
  }

  /** What goes wrong in `work` goes on record, and does not end the run. */
  const attempt = (work: () => Promise<unknown>) =>
    work().catch((error: Error) => error instanceof GaveUp || records.surprises.push(error.message));

  const client = {
    giveUpAt: Infinity,
    call,
    download,
    /** The body of an answer that must be a success. */
    async ok(credential: string, path: string, body?: object, method?: 'DELETE') {
      const answer = await call(credential, path, body, method);
      if (answer.status >= 300) throw new Error(`${path} answered ${answer.status}: ${answer.body.detail}`);
      return answer.body;
    },
    attempt,
    /** Runs something that a client or an agent does on its own time. */
    spawn(work: () => Promise<unknown>) {
      const activity = attempt(work).finally(() => activities.delete(activity));
      activities.add(activity);
    },
    busy: () => activities.size,
    async quiet() {
      while (activities.size > 0) await Promise.all(activities);
    },
  };
  return client;
}
export type Client = ReturnType<typeof patientClient>;
