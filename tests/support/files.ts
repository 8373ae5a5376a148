import { createHash } from 'node:crypto';
import { existsSync, readdirSync } from 'node:fs';
import { request } from 'node:http';
import { json } from 'node:stream/consumers';
import { type ApiClient, bodyOf } from './hub.ts';

export const sha256 = (bytes: string | Uint8Array) => createHash('sha256').update(bytes).digest('hex');

export async function upload(client: ApiClient, bytes: string | Buffer, filename = 'a.pdf', type = 'application/pdf') {
  return bodyOf(await client.post(`/files?filename=${encodeURIComponent(filename)}`, bytes, { 'content-type': type }));
}

/** An input or an output that holds these files. */
export const holding = (...files: { url: string }[]) => ({ parts: files.map(({ url }) => ({ url })) });

export async function bytesAt(url: string, headers: Record<string, string> = {}) {
  const response = await fetch(url, { headers });
  if (!response.ok) throw new Error(`The download got ${response.status}: ${await response.text()}`);
  return Buffer.from(await response.arrayBuffer());
}

export async function statusAt(url: string, headers: Record<string, string> = {}) {
  const response = await fetch(url, { headers });
  await response.arrayBuffer();
  return response.status;
}

/** The names of the files in a folder store, which are their ids. */
export function storedIn(folder: string) {
  const entries = existsSync(folder) ? readdirSync(folder, { recursive: true, withFileTypes: true }) : [];
  return entries.filter((entry) => entry.isFile()).map(({ name }) => name);
}

/** An upload whose body the test writes. `answer` is null when the connection ends without one. */
export function beginUpload(hubUrl: string, client: ApiClient, headers: Record<string, string | number> = {}) {
  const body = request(`${hubUrl}/a2a/v1/files`, {
    method: 'POST',
    headers: { connection: 'keep-alive', ...client.headers, ...headers },
    agent: false,
  });
  const answer = new Promise<{ status: number; body: any } | null>((resolve) => {
    body.on('error', () => resolve(null));
    body.on('response', (response) =>
      resolve(json(response).then((parsed) => ({ status: response.statusCode!, body: parsed }))),
    );
  });
  return { body, answer };
}
