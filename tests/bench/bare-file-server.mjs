// The least that a server can do with a file: it hashes and writes an upload, and streams it back.
import { createHash } from 'node:crypto';
import { createReadStream, createWriteStream } from 'node:fs';
import { rm } from 'node:fs/promises';
import { createServer } from 'node:http';
import { pipeline } from 'node:stream/promises';

const [path] = process.argv.slice(2);

async function answer(request, response) {
  if (request.method === 'GET') return pipeline(createReadStream(path), response);
  if (request.method === 'DELETE') return rm(path).then(() => response.end());
  const hash = createHash('sha256');
  await pipeline(
    request.on('data', (piece) => hash.update(piece)),
    createWriteStream(path),
  );
  response.end(JSON.stringify({ sha256: hash.digest('hex'), file_id: 'only' }));
}

const server = createServer((request, response) => void answer(request, response));
server.listen(0, '127.0.0.1', () => console.log(`listening at http://127.0.0.1:${server.address().port}`));
