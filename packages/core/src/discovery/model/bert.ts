import { z } from 'zod';
import { onnxModel } from './onnx-graph.ts';
import type { Tensor, Weights } from './safetensors.ts';

/** The `config.json` of a model whose layers are BERT's. */
export const BertConfig = z.object({
  model_type: z.enum(['bert', 'roberta', 'xlm-roberta']),
  hidden_act: z.literal('gelu'),
  position_embedding_type: z.literal('absolute').optional(),
  hidden_size: z.int(),
  num_attention_heads: z.int(),
  num_hidden_layers: z.int(),
  layer_norm_eps: z.number(),
  pad_token_id: z.int(),
});
export type BertConfig = z.infer<typeof BertConfig>;

function transposed({ shape: [rows = 0, columns = 0], values }: Tensor): Tensor {
  const turned = new Float32Array(values.length);
  for (let at = 0; at < values.length; at++) turned[(at % columns) * rows + Math.floor(at / columns)] = values[at] ?? 0;
  return { shape: [columns, rows], values: turned };
}

/**
 * The model's layers as an ONNX graph, from `tokenVectors` to a vector for each token. It leaves out the vocabulary,
 * which is nine tenths of a multilingual model and so stays on disk.
 */
export function bertLayers(config: BertConfig, weights: Weights): Uint8Array {
  const { hidden_size: width, num_attention_heads: heads, layer_norm_eps: epsilon } = config;
  return onnxModel((graph, input) => {
    const stored = (name: string): string => graph.floats(weights.tensor(name));
    const dense = (name: string, value: string): string => {
      const product = graph.apply('MatMul', [value, graph.floats(transposed(weights.tensor(`${name}.weight`)))]);
      return graph.apply('Add', [product, stored(`${name}.bias`)]);
    };
    const normalized = (name: string, value: string): string =>
      graph.apply('LayerNormalization', [value, stored(`${name}.LayerNorm.weight`), stored(`${name}.LayerNorm.bias`)], {
        epsilon,
      });
    const addedTo = (before: string, name: string, value: string): string =>
      normalized(name, graph.apply('Add', [dense(`${name}.dense`, value), before]));
    const [byHead, whole] = [graph.integers([-1, heads, width / heads]), graph.integers([-1, width])];
    const scale = graph.floats({ shape: [], values: Float32Array.of(Math.sqrt(heads / width)) });

    function attention(name: string, value: string): string {
      const part = (role: string, perm: number[]): string =>
        graph.apply('Transpose', [graph.apply('Reshape', [dense(`${name}.self.${role}`, value), byHead])], { perm });
      const scores = graph.apply('MatMul', [part('query', [1, 0, 2]), part('key', [1, 2, 0])]);
      const shares = graph.apply('Softmax', [graph.apply('Mul', [scores, scale])]);
      const mixed = graph.apply('MatMul', [shares, part('value', [1, 0, 2])]);
      const joined = graph.apply('Reshape', [graph.apply('Transpose', [mixed], { perm: [1, 0, 2] }), whole]);
      return addedTo(value, `${name}.output`, joined);
    }

    let state = normalized('embeddings', input);
    for (let layer = 0; layer < config.num_hidden_layers; layer++) {
      const name = `encoder.layer.${layer}`;
      const attended = attention(`${name}.attention`, state);
      state = addedTo(attended, `${name}.output`, graph.apply('Gelu', [dense(`${name}.intermediate.dense`, attended)]));
    }
    return state;
  });
}

/** What the first layer reads: a row for each token, which is the sum of its word's vector and its position's. */
export function tokenVectors(config: BertConfig, weights: Weights, tokens: number[]): Float32Array {
  const firstPosition = config.model_type === 'bert' ? 0 : config.pad_token_id + 1;
  const segment = weights.row('embeddings.token_type_embeddings.weight', 0);
  const vectors = new Float32Array(tokens.length * config.hidden_size);
  for (const [place, token] of tokens.entries()) {
    const position = weights.row('embeddings.position_embeddings.weight', firstPosition + place);
    const word = weights.row('embeddings.word_embeddings.weight', token);
    vectors.set(
      word.map((value, at) => value + (position[at] ?? 0) + (segment[at] ?? 0)),
      place * config.hidden_size,
    );
  }
  return vectors;
}
