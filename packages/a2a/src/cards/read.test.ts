import { AgentName, AgentSkill } from '@a2a-hub/contracts/agents';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { wholeUrl } from './model.ts';
import { readA2aCard, skillTagsOf } from './read.ts';
import { cardToServe } from './serve.ts';
import { signaturesOf } from './signatures.ts';

const url = 'https://agent.example/a2a';
const base = { name: 'Reader', description: 'Reads.', skills: [{ id: 'read', tags: ['text'] }] };
const at = (protocolBinding: string, protocolVersion: string, address = url) => ({
  url: address,
  protocolBinding,
  protocolVersion,
});

test.each([
  ['0.1', { protocolVersion: '0.1.0', url }, [at('JSONRPC', '0.3')], ['version_old']],
  ['0.2', { protocolVersion: '0.2.5', url }, [at('JSONRPC', '0.3')], []],
  ['no version', { url }, [at('JSONRPC', '0.3')], ['version_missing']],
  [
    '0.3 with more interfaces',
    {
      protocolVersion: '0.3.0',
      url,
      preferredTransport: 'REST',
      additionalInterfaces: [
        { url, transport: 'json-rpc' },
        { url, transport: 'HTTP+JSON' },
      ],
    },
    [at('HTTP+JSON', '0.3'), at('JSONRPC', '0.3')],
    [],
  ],
  [
    '0.3 without JSON-RPC',
    { protocolVersion: '0.3', url, preferredTransport: 'REST' },
    [at('HTTP+JSON', '0.3')],
    ['binding_unsupported'],
  ],
  ['a 0.3 shape that claims 1.0', { protocolVersion: '1.0', url }, [at('JSONRPC', '0.3')], ['version_mismatch']],
  [
    'both shapes',
    { protocolVersion: '0.3.0', url, supportedInterfaces: [{ url, protocolBinding: 'HTTP+JSON' }] },
    [at('HTTP+JSON', '1.0')],
    ['version_mismatch'],
  ],
  [
    '1.0 in snake_case',
    {
      supported_interfaces: [
        { url: 'agent.example:50051', protocol_binding: 'GRPC', protocol_version: '1.0.1', tenant: 'acme' },
      ],
    },
    [{ ...at('GRPC', '1.0', 'agent.example:50051'), tenant: 'acme' }],
    [],
  ],
  [
    'a later major version',
    { supportedInterfaces: [at('JSONRPC', '2.0'), at('JSONRPC', '1.0')] },
    [at('JSONRPC', '1.0')],
    ['interface_skipped'],
  ],
  ['a relative address', { protocolVersion: '0.3.0', url: '/a2a' }, [at('JSONRPC', '0.3')], []],
])('reads the interfaces of %s', (_name, fields, interfaces, codes) => {
  const card = readA2aCard({ ...base, ...fields }, 'https://agent.example/.well-known/agent.json');
  expect(card.interfaces).toEqual(interfaces);
  expect(card.warnings.map(({ code }) => code)).toEqual(codes);
});

test('fills what 1.0 requires', () => {
  const card = readA2aCard({
    name: 'Al',
    url,
    defaultInputModes: ['Text', 'json', 'text/plain'],
    skills: [{ name: ' Sum Up ' }],
    iconUrl: 'javascript:alert(1)',
  });
  expect(card).toMatchObject({ name: 'Al agent', description: 'Al agent' });
  expect(card.skills).toEqual([
    { id: 'Sum Up', name: 'Sum Up', description: 'Sum Up', tags: ['Sum Up'], examples: [] },
  ]);
  expect(card.profile).toMatchObject({ inputModes: ['text/plain', 'application/json'], iconUrl: undefined });
  expect(skillTagsOf(card.skills)).toEqual(['sum up']);
});

test('any JSON under the keys of a card reads into a card that can be served', () => {
  const keys =
    `name description url version protocolVersion skills capabilities extensions uri params supportedInterfaces
    additionalInterfaces protocolBinding preferredTransport provider id tags examples inputModes defaultInputModes security
    securitySchemes authentication schemes signatures protected signature __proto__ toString default_input_modes`.split(
      /\s+/,
    );
  const leaf = fc.oneof(
    fc.jsonValue({ maxDepth: 1 }),
    fc.string({ unit: 'binary', maxLength: 200, size: 'max' }),
    fc.constantFrom(url, '1.0', 'GRPC', ' ', '\u200b'),
  );
  const { object } = fc.letrec((tie) => ({
    value: fc.oneof({ maxDepth: 4 }, leaf, fc.array(tie('value'), { maxLength: 3 }), tie('object')),
    object: fc.dictionary(fc.constantFrom(...keys), tie('value'), { maxKeys: 8 }),
  }));
  fc.assert(
    fc.property(object, (given) => {
      const source = JSON.parse(JSON.stringify(given));
      const { name, description, skills, profile, interfaces } = readA2aCard(source);
      expect(AgentName.safeParse(name ?? 'Unnamed').error).toBeUndefined();
      expect(AgentSkill.array().min(1).safeParse(skills).error).toBeUndefined();
      expect(skillTagsOf(skills).length).toBeGreaterThan(0);
      expect(interfaces.every((each) => URL.canParse(wholeUrl(each)))).toBe(true);
      expect(signaturesOf(source).length).toBeLessThan(5);
      const subject = {
        agentId: 'agt_1',
        name: 'Served',
        description,
        version: '1',
        skills,
        profile,
        market: {},
        hiddenHosts: [],
      };
      const served = cardToServe(subject, { publicUrl: 'https://hub.example' }, true);
      expect(served).toMatchObject({ name: 'Served', skills, url: 'https://hub.example/agents/agt_1/a2a/jsonrpc' });
    }),
    { seed: 17, numRuns: 600 },
  );
});
