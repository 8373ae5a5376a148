import { Tokenizer } from '@huggingface/tokenizers';

interface Definition {
  model: { type?: string; vocab: [piece: string, score: number][]; unk_id: number };
  added_tokens: { id: number; content: string }[];
}

/** SentencePiece begins each word with this. */
const WORD_START = '▁';

/**
 * The library builds a tree of a whole Unigram vocabulary, which takes 150 MB for a multilingual one. So it is given,
 * for each text, only the pieces that occur in that text. Those are all that it can choose from anyway.
 */
function unigramTokenizer(definition: Definition, config: object): (text: string) => number[] {
  const { vocab, unk_id: unknown } = definition.model;
  const ids = new Map(vocab.map(([piece], id) => [piece, id]));
  for (const { content, id } of definition.added_tokens) ids.set(content, id);
  const longest = vocab.reduce((most, [piece]) => Math.max(most, piece.length), 0);
  function knowing(wanted: number[]): Tokenizer {
    const pieces = [unknown, ...new Set(wanted)].flatMap((id) => (vocab[id] ? [vocab[id]] : []));
    const added = definition.added_tokens.map((token, place) => ({ ...token, id: pieces.length + place }));
    const model = { ...definition.model, vocab: pieces, unk_id: 0 };
    return new Tokenizer({ ...definition, model, added_tokens: added }, config);
  }
  const { normalizer } = knowing([]);
  return (text) => {
    const marked = ` ${normalizer?.normalize(text) ?? text}`.replace(/\s/g, WORD_START);
    const found: number[] = [];
    for (let start = 0; start < marked.length; start++) {
      for (let end = start + 1; end <= Math.min(start + longest, marked.length); end++) {
        const id = ids.get(marked.slice(start, end));
        if (id !== undefined) found.push(id);
      }
    }
    return knowing(found)
      .encode(text)
      .tokens.map((piece: string) => ids.get(piece) ?? unknown);
  };
}

/** From a text to the ids of its tokens, by a model's `tokenizer.json` and `tokenizer_config.json`. */
export function tokenizerOf(definition: object, config: object): (text: string) => number[] {
  if ((definition as Definition).model.type === 'Unigram') return unigramTokenizer(definition as Definition, config);
  const tokenizer = new Tokenizer(definition, config);
  return (text) => tokenizer.encode(text).ids;
}
