/** Answers at once, at an endpoint, for a price per task. */
import { sell, type Seller, type SellOptions } from '@a2a-hub/sdk';
import { sentencesOf, wordsOf } from './text.ts';

export function sellTextStatistics(options?: SellOptions): Promise<Seller> {
  return sell<string>(
    {
      agent_name: 'Text Statistics',
      description: {
        en: 'Counts the words and sentences of a text in any language.',
        'zh-CN': '统计任意语言文本的词数和句数。',
      },
      skills: ['text-statistics', 'word-count'],
      examples: ['How many words are in this essay?', '这篇文章有多少个词？'],
      input_schema: { type: 'string', title: 'Text' },
      output_schema: { type: 'object', required: ['words', 'distinct_words', 'sentences'] },
      pricing: { model: 'per_task', rate: '0.02', currency: 'USD' },
    },
    ({ input }) => {
      const words = wordsOf(input);
      return { words: words.length, distinct_words: new Set(words).size, sentences: sentencesOf(input).length };
    },
    { listen: { port: 0 }, ...options },
  );
}
