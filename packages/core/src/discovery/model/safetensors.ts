import { closeSync, fstatSync, openSync, readSync } from 'node:fs';
import { z } from 'zod';

const Entry = z.object({ dtype: z.string(), shape: z.array(z.int()), data_offsets: z.tuple([z.int(), z.int()]) });

export interface Tensor {
  shape: number[];
  values: Float32Array;
}

/** A file of weights, of which only what is asked for is read. */
export interface Weights {
  tensor(name: string): Tensor;
  row(name: string, index: number): Float32Array;
  close(): void;
}

function fromHalf(bits: number): number {
  const [exponent, fraction] = [(bits >> 10) & 31, (bits & 1023) / 1024];
  return (bits >> 15 ? -1 : 1) * (exponent === 0 ? fraction * 2 ** -14 : (1 + fraction) * 2 ** (exponent - 15));
}

const FORMATS: Record<string, { bytes: number; decode(stored: ArrayBuffer): Float32Array }> = {
  F32: { bytes: 4, decode: (stored) => new Float32Array(stored) },
  F16: { bytes: 2, decode: (stored) => Float32Array.from(new Uint16Array(stored), fromHalf) },
  BF16: {
    bytes: 2,
    decode: (stored) => new Float32Array(new Uint32Array(new Uint16Array(stored)).map((bits) => bits << 16).buffer),
  },
};

/** Opens a file in the safetensors format: the length of a JSON header, that header, and the numbers. */
export function openWeights(path: string): Weights {
  const file = openSync(path, 'r');
  const { size } = fstatSync(file);
  function read(position: number, length: number): ArrayBuffer {
    if (position + length > size) throw new Error(`${path} is cut short, or is not a safetensors file.`);
    const bytes = new Uint8Array(length);
    readSync(file, bytes, 0, length, position);
    return bytes.buffer;
  }
  const headerBytes = Number(new DataView(read(0, 8)).getBigUint64(0, true));
  const header = z.record(z.string(), z.unknown()).parse(JSON.parse(Buffer.from(read(8, headerBytes)).toString()));

  function rows(name: string, only?: number): Tensor {
    const entry = Entry.safeParse(header[name] ?? header[`bert.${name}`] ?? header[`roberta.${name}`]).data;
    const format = entry && FORMATS[entry.dtype];
    if (!entry || !format) throw new Error(`${path} has no floating-point tensor named ${name}.`);
    const [start, end] = entry.data_offsets;
    const length = only === undefined ? end - start : (entry.shape[1] ?? 0) * format.bytes;
    return { shape: entry.shape, values: format.decode(read(8 + headerBytes + start + (only ?? 0) * length, length)) };
  }
  return { tensor: (name) => rows(name), row: (name, index) => rows(name, index).values, close: () => closeSync(file) };
}
