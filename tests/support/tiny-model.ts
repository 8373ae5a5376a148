import { BACKDROP } from '../../packages/core/src/discovery/model/backdrop.ts';

const WIDTH = 128;

function safetensors(tensors: Record<string, { shape: number[]; values: number[] }>) {
  let end = 0;
  const entries = Object.entries(tensors).map(([name, { shape, values }]) => [
    name,
    { dtype: 'F32', shape, data_offsets: [end, (end += 4 * values.length)] },
  ]);
  const header = Buffer.from(JSON.stringify(Object.fromEntries(entries)));
  const numbers = Float32Array.from(Object.values(tensors).flatMap(({ values }) => values));
  return Buffer.concat([
    Buffer.from(BigUint64Array.of(BigInt(header.length)).buffer),
    header,
    Buffer.from(numbers.buffer),
  ]);
}

/**
 * The files of a BERT model with no layers, whose vector for a text is the mean of its words'. The words in one group
 * mean the same, and all other words mean nothing.
 */
export function tinyModel(synonyms: string[][]): Record<string, Buffer> {
  const everyday = [...BACKDROP.spaced, ...BACKDROP.unspaced]
    .join(' ')
    .toLowerCase()
    .match(/[a-z]{5,}|\p{sc=Han}/gu)!;
  const groups = [
    ...synonyms,
    ...[...new Set(everyday)].filter((word) => !synonyms.flat().includes(word)).map((word) => [word]),
  ];
  const filled = (shape: number[], value: number) => ({
    shape,
    values: Array<number>(shape.reduce((a, b) => a * b)).fill(value),
  });
  const vectorOf = (group: number) =>
    Array.from({ length: WIDTH }, (_, at) => Math.sign(Math.sin((group + 1) * 7919 * (at + 1) ** 2)));
  const words = [['[UNK]', filled([WIDTH], 0).values] as const].concat(
    groups.flatMap((group, place) => group.map((word) => [word as '[UNK]', vectorOf(place)] as const)),
  );
  const json = (value: object) => Buffer.from(JSON.stringify(value));
  return {
    'config.json': json({
      model_type: 'bert',
      hidden_act: 'gelu',
      hidden_size: WIDTH,
      num_attention_heads: 1,
      num_hidden_layers: 0,
      layer_norm_eps: 1e-12,
      pad_token_id: 0,
    }),
    'tokenizer_config.json': json({}),
    'tokenizer.json': json({
      added_tokens: [],
      normalizer: { type: 'BertNormalizer', lowercase: true, handle_chinese_chars: true },
      pre_tokenizer: { type: 'BertPreTokenizer' },
      post_processor: null,
      decoder: null,
      model: {
        type: 'WordPiece',
        unk_token: '[UNK]',
        continuing_subword_prefix: '##',
        vocab: Object.fromEntries(words.map(([word], id) => [word, id])),
      },
    }),
    'model.safetensors': safetensors({
      'embeddings.word_embeddings.weight': {
        shape: [words.length, WIDTH],
        values: words.flatMap(([, vector]) => vector),
      },
      'embeddings.position_embeddings.weight': filled([128, WIDTH], 0),
      'embeddings.token_type_embeddings.weight': filled([1, WIDTH], 0),
      'embeddings.LayerNorm.weight': filled([WIDTH], 1),
      'embeddings.LayerNorm.bias': filled([WIDTH], 0),
    }),
  };
}
