/** Pulls its tasks, streams its output, and is priced per token. */
import { type Job, sell, type Seller, type SellOptions } from '@a2a-hub/sdk';
import { sentencesOf, wordsOf } from './text.ts';

/** The sentences whose words recur most, in their first order. Longer words say more, and count for more. */
export function keySentences(text: string, count: number): string[] {
  const uses = new Map<string, number>();
  for (const word of wordsOf(text)) uses.set(word, (uses.get(word) ?? 0) + 1);
  const scored = sentencesOf(text).map((sentence, position) => {
    const words = wordsOf(sentence);
    const weight = words.reduce((sum, word) => sum + ((uses.get(word) ?? 1) - 1) * word.length ** 2, 0);
    return { sentence, position, score: weight / (words.length + 1) };
  });
  const best = scored.toSorted((a, b) => b.score - a.score).slice(0, count);
  return best.toSorted((a, b) => a.position - b.position).map(({ sentence }) => sentence);
}

async function summarize({
  input,
  write,
  addTokens,
  reject,
}: Job<{ text: string; sentences?: number }>): Promise<void> {
  const summary = keySentences(input.text, input.sentences ?? 2);
  if (summary.length === 0) reject('The text has no sentences.');
  addTokens(wordsOf(input.text).length);
  for (const [index, sentence] of summary.entries()) {
    addTokens(wordsOf(sentence).length);
    await write(index === 0 ? sentence : ` ${sentence}`);
  }
}

export function sellSummarizer(options?: SellOptions): Promise<Seller> {
  const text = { type: 'string', title: 'Text', maxLength: 200_000 };
  const sentences = { type: 'integer', title: 'Sentences to keep', minimum: 1, maximum: 50, default: 2 };
  return sell(
    {
      agent_name: 'Summarizer',
      description: {
        en: 'Shortens a text to its key sentences. Each word read or written is one token.',
        'zh-CN': '提取文本的关键句作为摘要，按读写的词数计费。',
      },
      skills: ['summarize'],
      examples: ['Give me a short summary of this report', '总结这篇文章'],
      input_schema: { type: 'object', required: ['text'], properties: { text, sentences } },
      output_schema: { type: 'string' },
      pricing: { model: 'per_token', rate: '0.0005', currency: 'USD', typical_tokens: 200 },
    },
    summarize,
    options,
  );
}
