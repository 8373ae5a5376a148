/** The thread in which the model runs. It says `ready`, and then answers each text with its vector. */
import { parentPort, workerData } from 'node:worker_threads';
import { loadEncoder } from './encoder.ts';

const encode = await loadEncoder(workerData as string);
parentPort?.on('message', (text: string) => void encode(text).then((vector) => parentPort?.postMessage(vector)));
parentPort?.postMessage('ready');
