import { expect, test } from 'vitest';
import { tlsOptions } from './smtp.ts';

test.each([
  ['smtp://user:password@mail.example.com:587', { requireTLS: true }],
  ['smtp://relay.example.com', { requireTLS: false }],
  ['smtp://localhost:25', { tls: { rejectUnauthorized: false } }],
])('%s is reached with %j', (url, options) => expect(tlsOptions(url)).toEqual(options));
