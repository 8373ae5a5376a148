import type { Scope } from '@a2a-hub/contracts/scopes';
import type { Actor } from '@a2a-hub/core/platform/actor';
import type { Hub } from '@a2a-hub/core/platform/hub';
import type { FastifyReply, FastifyRequest } from 'fastify';
import type { z } from 'zod';

export const API_PREFIX = '/a2a/v1';

/** Who may call a route. It is checked before the body is read; the command still checks for itself. */
export type Access =
  /** No credential is read: the route is public, or proves its caller in its own way. */
  | 'open'
  /** A credential is optional, and must be valid when given. */
  | 'anyone'
  /** As `anyone` while the catalogue is public, else as `signed_in`. */
  | 'catalog'
  /** Any tenant, or the operator. */
  | 'signed_in'
  /** Those, and a person who is in no tenant yet. Everywhere else, such a person is a stranger. */
  | 'newcomer'
  | 'operator'
  /** A tenant with any one of the scopes; and the operator, or a task's callback token, where set. */
  | { scopes: readonly [Scope, ...Scope[]]; operator?: boolean; callbackToken?: boolean };

export interface Call<Caller = Actor | null, Params = unknown, Query = unknown, Body = unknown> {
  hub: Hub;
  actor: Caller;
  params: Params;
  query: Query;
  body: Body;
  request: FastifyRequest;
  reply: FastifyReply;
  /** Fires when the caller hangs up or the hub shuts down. A handler that waits then answers with what it has. */
  readonly signal: AbortSignal;
}

/** An answer that is not JSON, such as a file or a stream of events. See `answers.ts`. */
export class RawAnswer {
  readonly send: (call: Call) => unknown;

  constructor(send: (call: Call) => unknown) {
    this.send = send;
  }
}

export type Fields = Record<string, unknown>;

/** A call's values as they were sent. */
export interface Sent {
  params: Fields;
  query: Fields;
  body: unknown;
  idempotencyKey: string | undefined;
}

type Awaitable<Value> = Value | Promise<Value>;

interface Definition<Who extends Access, Params, Query, Body, Output, Result, Given> {
  method: 'GET' | 'POST' | 'PUT' | 'PATCH' | 'DELETE';
  /** Such as `/tasks/{task_id}`, under `/a2a/v1`. */
  path: string;
  /** Serves the path as it is, outside `/a2a/v1`. */
  root?: boolean;
  summary: string;
  description?: string;
  tag: string;
  access: Who;
  params?: z.ZodType<Params>;
  query?: z.ZodType<Query>;
  /** An empty body is read as `{}`. */
  body?: z.ZodType<Body>;
  /** JSON by default. With `bytes`, `request.body` is the Buffer as it was sent, and a `stream` is left unread. */
  bodyFormat?: 'form' | 'bytes' | 'stream';
  /** For a body that must be smaller than the general limit. */
  maxBodyBytes?: number;
  /** 200 by default. */
  status?: number;
  /** A second status of success, and the results that get it. */
  otherStatus?: { status: number; description: string; when(result: NoInfer<Result>, call: Given): boolean };
  /** The JSON answer. Left out by a route that has none. */
  response?: z.ZodType<Output>;
  /** A shorter answer that a caller can ask for, and how to tell that it did. */
  briefResponse?: { schema: z.ZodType; when(call: Given): boolean };
  /** The media types of its raw answers, such as `text/csv` or `text/event-stream`. */
  produces?: string[];
  /** Its JSON-RPC method, whose params are the path's, the query's and the body's fields together. */
  rpc?: string;
  /** Also takes its body inside a JSON-RPC request, and then answers in kind. */
  enveloped?: boolean;
  /** Rewrites a call that came in another form, before anything reads it. */
  adapt?(sent: Sent): Sent;
  /** Refuses fields that it does not know. Only a route that has been released without this may ignore them. */
  strict?: boolean;
  /**
   * A POST returns its command's result unchanged: a repeat with the same `Idempotency-Key` skips `run` and takes the
   * result that the command stored.
   */
  run(call: Given): Awaitable<Result>;
  /** Turns the result, fresh or stored, into the answer: waits for it, or adds to it. */
  after?(result: NoInfer<Result>, call: Given): Awaitable<NoInfer<Output> | RawAnswer>;
}

export type Route = Definition<Access, unknown, unknown, unknown, unknown, unknown, Call>;

type CallerOf<Who> = Who extends 'open' ? null : Who extends 'anyone' | 'catalog' ? Actor | null : Actor;

type CallOf<Who, Params, Query, Body> = NoInfer<Call<CallerOf<Who>, Params, Query, Body>>;

/** Without `after`, the result is the answer, so it must fit the response schema. */
type Fitting<Result, Output> = unknown extends Result
  ? unknown
  : [Result] extends [Output | RawAnswer]
    ? unknown
    : { after: unknown } | { briefResponse: unknown };

/** Declares a route once, for Fastify, JSON-RPC, the OpenAPI document and the tenancy test. */
export function route<const Who extends Access, Params, Query, Body, Output, Result>(
  definition: Definition<Who, Params, Query, Body, Output, Result, CallOf<Who, Params, Query, Body>> &
    NoInfer<Fitting<Result, Output>>,
): Route {
  return definition as unknown as Route;
}

export function fullPath({ root, path }: Pick<Route, 'root' | 'path'>): string {
  return root ? path : API_PREFIX + path;
}

export function pathParameters({ path }: Pick<Route, 'path'>): string[] {
  return path.match(/(?<=\{)\w+(?=\})/g) ?? [];
}
