import { BertConfig } from './bert.ts';

/** What a model's folder holds beside its weights. Only `pooling` may be missing. */
export const MODEL_FILES = {
  config: 'config.json',
  tokenizer: 'tokenizer.json',
  tokenizerConfig: 'tokenizer_config.json',
  pooling: '1_Pooling/config.json',
};

const SAFETENSORS = 'model.safetensors';
const ONNX = ['onnx/model_quantized.onnx', 'onnx/model.onnx', 'model.onnx'];

/** The first file of weights that the model has and that the hub can run. */
export async function weightsAmong(
  config: unknown,
  has: (file: string) => boolean | Promise<boolean>,
): Promise<string> {
  const files = BertConfig.safeParse(config).success ? [SAFETENSORS, ...ONNX] : ONNX;
  for (const file of files) if (await has(file)) return file;
  throw new Error(`The model has none of the files that the hub can run: ${files.join(', ')}.`);
}
