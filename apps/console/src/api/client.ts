import { ACTING_FOR_HEADER } from '@a2a-hub/contracts/acting-for';
import type { Problem } from '@a2a-hub/contracts/errors';
import type { HubFile } from '@a2a-hub/contracts/files';
import { loadWordings } from '../language/reasons.ts';
import { actingFor } from './acting-for.ts';
import { Refusal } from './problem.ts';

export type Query = Record<string, string | number | boolean | null | undefined>;

/** Encodes each value as one segment, so that an id from the address bar cannot name another route. */
export function path(pieces: TemplateStringsArray, ...values: (string | undefined)[]): string {
  return String.raw({ raw: pieces }, ...values.map((value) => encodeURIComponent(value ?? '')));
}

export function apiUrl(route: string, query: Query = {}): string {
  const given = Object.entries(query).filter(([, value]) => value != null && value !== '');
  const search = new URLSearchParams(given.map(([name, value]) => [name, String(value)]));
  return `/a2a/v1${route}${given.length > 0 ? `?${search}` : ''}`;
}

async function refusalOf(response: Response): Promise<Error> {
  if (!response.headers.get('content-type')?.includes('problem+json')) return new Error(`HTTP ${response.status}`);
  const problem = (await response.json()) as Problem;
  // If the wordings cannot be fetched, the hub's own sentence is shown.
  if (problem.why) await loadWordings().catch(() => {});
  return new Refusal(problem);
}

export async function fetchOk(url: string, init?: RequestInit): Promise<Response> {
  const headers = new Headers(init?.headers);
  headers.set('prefer', 'handling=strict');
  const whom = actingFor();
  if (whom) headers.set(ACTING_FOR_HEADER, whom);
  const response = await fetch(url, { ...init, headers });
  if (!response.ok) throw await refusalOf(response);
  return response;
}

export async function get<Answer>(route: string, query?: Query, signal?: AbortSignal): Promise<Answer> {
  return (await fetchOk(apiUrl(route, query), { signal })).json() as Promise<Answer>;
}

async function write<Answer>(method: string, url: string, body?: object, headers = {}): Promise<Answer> {
  const json = body && { body: JSON.stringify(body), headers: { ...headers, 'content-type': 'application/json' } };
  const response = await fetchOk(url, { method, ...json });
  return (response.status === 204 ? undefined : await response.json()) as Answer;
}

/** The keys of requests that have not succeeded yet. The hub stores no refusal, so those keys are still unused. */
const openKeys = new Map<string, string>();

/** After a lost answer the same request carries the same Idempotency-Key, so a second click never pays twice. */
export async function post<Answer>(route: string, body: object = {}, query?: Query): Promise<Answer> {
  const url = apiUrl(route, query);
  const request = url + JSON.stringify(body);
  const key = openKeys.get(request) ?? crypto.getRandomValues(new Uint32Array(4)).join('-');
  openKeys.set(request, key);
  const answer = await write<Answer>('POST', url, body, { 'idempotency-key': key });
  openKeys.delete(request);
  return answer;
}

/** Through XMLHttpRequest, since `fetch` tells nothing of an upload's progress. */
export function upload(file: File, signal: AbortSignal, onProgress: (sentBytes: number) => void): Promise<HubFile> {
  const request = new XMLHttpRequest();
  request.open('POST', apiUrl('/files', { filename: file.name }));
  const whom = actingFor();
  if (whom) request.setRequestHeader(ACTING_FOR_HEADER, whom);
  request.upload.addEventListener('progress', ({ loaded }) => onProgress(loaded));
  signal.addEventListener('abort', () => request.abort());
  return new Promise((resolve, reject) => {
    request.addEventListener('loadend', () => {
      const { status, responseText } = request;
      if (status === 201) return resolve(JSON.parse(responseText) as HubFile);
      if (status === 0) return reject(new TypeError('The upload broke off.'));
      const headers = { 'content-type': request.getResponseHeader('content-type') ?? '' };
      void refusalOf(new Response(responseText, { status, headers })).then(reject, reject);
    });
    request.send(file);
  });
}

export function patch<Answer>(route: string, body: object): Promise<Answer> {
  return write('PATCH', apiUrl(route), body);
}

export function remove<Answer>(route: string): Promise<Answer> {
  return write('DELETE', apiUrl(route));
}
