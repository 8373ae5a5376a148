import { existsSync } from 'node:fs';
import { homedir } from 'node:os';
import { join, resolve } from 'node:path';
import envPaths from 'env-paths';
import type { Hub } from '../../platform/hub.ts';
import { DEFAULT_MODEL } from '../../platform/settings.ts';
import { downloadModel } from './download.ts';

/** The default is held to the files that were measured, wherever they come from. */
const PINNED = {
  revision: 'd6cffd338414d6a1c1f5decfad5fec62eebc90d5',
  hashes: {
    'model.safetensors': 'ae6f20cc5dc433041118c900b652d87532e1335dade78c37765f0b94d1161283',
    'tokenizer.json': '7fc9e475f2ac473f070052d92b0c46ec2b91d9cd672935feb6fd837a65d33f78',
  },
};
const HUGGING_FACE_NAME = /^\w[\w.-]*\/\w[\w.-]*$/;

const pathOf = (setting: string): string => resolve(setting.replace(/^~(?=\/|$)/, homedir()));

/** The folder that holds the model. One that is given by its name is downloaded the first time. */
export async function modelFolder(hub: Hub, model: string, signal: AbortSignal): Promise<string> {
  if (existsSync(pathOf(model))) return pathOf(model);
  if (!HUGGING_FACE_NAME.test(model)) throw new Error(`${model} is neither a folder nor a name like owner/model.`);
  const { HUB_MODELS_DIR: cache = join(envPaths('a2a-hub', { suffix: '' }).cache, 'models'), HF_ENDPOINT } =
    hub.settings;
  const { revision, hashes } = model === DEFAULT_MODEL ? PINNED : { revision: 'main', hashes: {} };
  const folder = join(pathOf(cache), `${model.replace('/', '--')}@${revision}`);
  const megabytes = (bytes: number): number => Math.round(bytes / 1e6);
  await downloadModel({
    source: `${HF_ENDPOINT ?? 'https://huggingface.co'}/${model}/resolve/${revision}`,
    folder,
    hashes,
    signal,
    onProgress: (bytes, total) =>
      hub.log.info({ model, folder }, `downloading the search model: ${megabytes(bytes)} of ${megabytes(total)} MB`),
  });
  return folder;
}
