// An agent with no SDK and no packages, for the README's walk-through. A real one also verifies each call's signature.
import { createServer } from 'node:http';
import { json } from 'node:stream/consumers';

/** @param {unknown} body */
function answer(body) {
  const { id, params } = /** @type {{id?: string, params?: {input?: {text?: string}}}} */ (body ?? {});
  const words = params?.input?.text?.match(/\S+/g)?.length ?? 0;
  return { jsonrpc: '2.0', id, result: { status: 'completed', output: { words } } };
}

createServer((request, response) => {
  json(request).then(
    (body) => response.setHeader('content-type', 'application/json').end(JSON.stringify(answer(body))),
    () => response.writeHead(400).end(),
  );
}).listen(Number(process.argv[2] ?? 4200), '127.0.0.1');
