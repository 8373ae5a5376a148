import { BinaryWriter, WireType } from '@bufbuild/protobuf/wire';
import type { Tensor } from './safetensors.ts';

/** A protobuf message, as the numbers of its fields in onnx.proto and their values. A list repeats its field. */
type Field = number | string | Uint8Array;

function message(fields: Record<number, Field | Field[]>): Uint8Array {
  const writer = new BinaryWriter();
  for (const [number, values] of Object.entries(fields)) {
    for (const value of Array.isArray(values) ? values : [values]) {
      if (typeof value !== 'number') {
        writer
          .tag(Number(number), WireType.LengthDelimited)
          .bytes(typeof value === 'string' ? Buffer.from(value) : value);
      } else if (Number.isInteger(value)) writer.tag(Number(number), WireType.Varint).int64(value);
      else writer.tag(Number(number), WireType.Bit32).float(value);
    }
  }
  return writer.finish();
}

const ELEMENT = { float: 1, int64: 7 };
const ATTRIBUTE = { float: 1, int: 2, ints: 7 };
const VERSION = { format: 9, operators: 20 };

type Attributes = Record<string, number | number[]>;

function attribute([name, value]: [string, number | number[]]): Uint8Array {
  if (Array.isArray(value)) return message({ 1: name, 8: value, 20: ATTRIBUTE.ints });
  return Number.isInteger(value)
    ? message({ 1: name, 3: value, 20: ATTRIBUTE.int })
    : message({ 1: name, 2: value, 20: ATTRIBUTE.float });
}

/** Each method adds a value to the graph, and returns its name. */
export interface Graph {
  floats(tensor: Tensor): string;
  integers(values: number[]): string;
  apply(operator: string, inputs: string[], attributes?: Attributes): string;
}

/** An ONNX model from one tensor of floats, named `input`, to another, which `build` returns. */
export function onnxModel(build: (graph: Graph, input: string) => string): Uint8Array {
  const [nodes, constants]: [Uint8Array[], Uint8Array[]] = [[], []];
  function constant(shape: number[], element: number, { buffer, byteOffset, byteLength }: ArrayBufferView): string {
    const name = `constant${constants.length}`;
    constants.push(message({ 1: shape, 2: element, 8: name, 9: new Uint8Array(buffer, byteOffset, byteLength) }));
    return name;
  }
  const graph: Graph = {
    floats: ({ shape, values }) => constant(shape, ELEMENT.float, values),
    integers: (values) => constant([values.length], ELEMENT.int64, BigInt64Array.from(values, BigInt)),
    apply(operator, inputs, attributes = {}) {
      const name = `value${nodes.length}`;
      nodes.push(message({ 1: inputs, 2: name, 4: operator, 5: Object.entries(attributes).map(attribute) }));
      return name;
    },
  };
  const output = build(graph, 'input');
  const port = (name: string): Uint8Array => message({ 1: name, 2: message({ 1: message({ 1: ELEMENT.float }) }) });
  return message({
    1: VERSION.format,
    7: message({ 1: nodes, 2: 'encoder', 5: constants, 11: port('input'), 12: port(output) }),
    8: message({ 2: VERSION.operators }),
  });
}
