import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { env, InferenceSession, Tensor } from 'onnxruntime-web';
import { z } from 'zod';
import { BertConfig, bertLayers, tokenVectors } from './bert.ts';
import { MODEL_FILES, weightsAmong } from './files.ts';
import { openWeights } from './safetensors.ts';
import { tokenizerOf } from './tokens.ts';

/** The time that a text takes grows with its length, and people name the job first. */
const MAX_TOKENS = 128;

const QUIET = { logSeverityLevel: 3 } as const;

const Pooling = z.object({ pooling_mode_cls_token: z.boolean().optional() });

/** From the ids of a text's tokens to a vector for each token. */
type Layers = (tokens: number[]) => Promise<Tensor | undefined>;

async function layersOfWeights(path: string, config: BertConfig): Promise<Layers> {
  const weights = openWeights(path);
  const session = await InferenceSession.create(bertLayers(config, weights), QUIET);
  return async (tokens) => {
    const input = new Tensor(tokenVectors(config, weights, tokens), [tokens.length, config.hidden_size]);
    return Object.values(await session.run({ input }))[0];
  };
}

async function layersOfOnnx(path: string): Promise<Layers> {
  const session = await InferenceSession.create(readFileSync(path), QUIET);
  return async (tokens) => {
    const inputs: Record<string, number[]> = { input_ids: tokens, attention_mask: tokens.map(() => 1) };
    const tensorOf = (name: string): Tensor =>
      new Tensor(BigInt64Array.from(inputs[name] ?? tokens.map(() => 0), BigInt), [1, tokens.length]);
    const outputs = await session.run(Object.fromEntries(session.inputNames.map((name) => [name, tensorOf(name)])));
    return outputs['sentence_embedding'] ?? Object.values(outputs)[0];
  };
}

/** Loads the sentence model in a folder. Both that and the function returned occupy the thread that calls them. */
export async function loadEncoder(folder: string): Promise<(text: string) => Promise<number[]>> {
  env.wasm.numThreads = 1;
  env.logLevel = 'error';
  const has = (file: string): boolean => existsSync(join(folder, file));
  const json = (file: string): object => JSON.parse(readFileSync(join(folder, file), 'utf8')) as object;
  const config = json(MODEL_FILES.config);
  const weights = join(folder, await weightsAmong(config, has));
  const layers = weights.endsWith('.onnx')
    ? await layersOfOnnx(weights)
    : await layersOfWeights(weights, BertConfig.parse(config));
  const tokensOf = tokenizerOf(json(MODEL_FILES.tokenizer), json(MODEL_FILES.tokenizerConfig));
  const byFirstToken = has(MODEL_FILES.pooling) && Pooling.parse(json(MODEL_FILES.pooling)).pooling_mode_cls_token;

  return async (text) => {
    const ids = tokensOf(text);
    // The last token marks the end of the text.
    ids.splice(MAX_TOKENS - 1, ids.length - MAX_TOKENS);
    const output = await layers(ids);
    if (!(output?.data instanceof Float32Array)) throw new Error('The model does not answer with vectors.');
    const width = output.dims.at(-1) ?? 0;
    const sum = Array.from({ length: width }, () => 0);
    for (const [at, value] of output.data.subarray(0, byFirstToken ? width : undefined).entries()) {
      sum[at % width] = (sum[at % width] ?? 0) + value;
    }
    return sum;
  };
}
