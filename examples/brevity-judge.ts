/** A judge: passes a text that has at most `max_words` words, and mentions each of `keywords`. */
import { judge, type Seller, type SellOptions } from '@a2a-hub/sdk';
import { wordsOf } from './text.ts';

type Criteria = { max_words?: number; keywords?: string[] } | null;

export function sellBrevityJudge(options?: SellOptions): Promise<Seller> {
  return judge<unknown, unknown, Criteria>(
    {
      agent_name: 'Brevity Judge',
      description: {
        en: 'Judges whether an answer is short enough and mentions your keywords. Criteria: max_words, keywords.',
        'zh-CN': '评判回答是否足够简短并包含你指定的关键词。评判标准：max_words、keywords。',
      },
      pricing: { model: 'per_task', rate: '0.002', currency: 'USD' },
    },
    ({ output, criteria }) => {
      const text = typeof output === 'string' ? output : JSON.stringify(output);
      const [words, most] = [wordsOf(text).length, criteria?.max_words ?? 100];
      const missing = (criteria?.keywords ?? []).filter((word) => !text.toLowerCase().includes(word.toLowerCase()));
      if (words > most) return { pass: false, reason: `It has ${words} words, and may have ${most}.` };
      return missing.length === 0 || { pass: false, reason: `It does not mention ${missing.join(', ')}.` };
    },
    options,
  );
}
