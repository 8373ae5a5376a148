import { expect, test } from 'vitest';
import { lookalikeFinder } from './lookalikes.ts';

const find = lookalikeFinder(['A2A Hub', 'Agora', 'AI Lab', '智汇市场', 'Рынок', '***']);

test.each([
  ['A2A Hub Official Support', 'A2A Hub'],
  ['official a2a-hub', 'A2A Hub'],
  ['a2ahubsupport', 'A2A Hub'],
  ['A 2 A  H.u.B', 'A2A Hub'],
  ['A2A|Hub', 'A2A Hub'],
  ['Ａ２Ａ　Ｈｕｂ', 'A2A Hub'],
  ['\u04102\u0410 \u041Dub', 'A2A Hub'],
  ['\u03912\u0391 \u0397UB', 'A2A Hub'],
  ['A2\u200BA H\u00ADu\u3164b', 'A2A Hub'],
  ['Á2À Hüb', 'A2A Hub'],
  ['𝐀𝟐𝐀 𝓗𝓾𝓫', 'A2A Hub'],
  ['ᴀ2ᴀ ʜᴜʙ', 'A2A Hub'],
  ['🅰2🅰 🅷🆄🅱', 'A2A Hub'],
  ['424 HU8', 'A2A Hub'],
  ['@2@ hub', 'A2A Hub'],
  ['A2A Hub官方客服', 'A2A Hub'],
  ['AgoraSupport', 'Agora'],
  ['the AG0RA team', 'Agora'],
  ['Al lab', 'AI Lab'],
  ['智匯 市場客服', '智汇市场'],
  ['РЫНОК', 'Рынок'],
])('%s reads as %s', (name, reserved) => {
  expect(find(name)).toBe(reserved);
});

test.each(['A2A Translator', 'GitHub helper', 'Hub card checker', 'Pythagoras', 'Available rooms', '市场分析', '★★★'])(
  '%s is free',
  (name) => {
    expect(find(name)).toBeUndefined();
  },
);
