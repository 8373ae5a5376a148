import { expect, test } from 'vitest';
import { isSignedBy, signaturesOf } from './signatures.ts';

/** Signed with `create_agent_card_signer` of the official Python SDK, 1.1.0. */
const card = {
  name: '翻译 agent',
  description: '中英互译 😀',
  supportedInterfaces: [{ url: 'https://agent.example/a2a', protocolBinding: 'JSONRPC', protocolVersion: '1.0' }],
  version: '1',
  capabilities: { streaming: true },
  signatures: [
    {
      protected: 'eyJhbGciOiJFUzI1NiIsImtpZCI6InB5IiwidHlwIjoiSk9TRSJ9',
      signature: 'A0zE46s9Qi5Knb9yVyzYCppdbimvDmE26yn14I_OILhaND5IcAPaQwqea-Ot7vQJaNVN3Sqovr6_mLefrKl4aQ',
    },
  ],
};
const key = {
  kty: 'EC',
  crv: 'P-256',
  x: 'rJv4izeositAIU_LgGGV8toiKYXSe4pAH3AOdjPQ1HM',
  y: 'FSbE0aT19zZjA9TjE3erTt6E1YOc2Xq89HNWz1K-FtU',
};

test('a Chinese card that the Python SDK signed is verified, until it is changed', async () => {
  const jws = signaturesOf(card)[0]!;
  expect(await isSignedBy(card, jws, [key])).toBe(true);
  expect(await isSignedBy({ ...card, description: '中日互译 😀' }, jws, [key])).toBe(false);
});
