import { execFileSync } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { request } from 'node:http';
import { createServer } from 'node:https';
import type { AddressInfo } from 'node:net';
import { join } from 'node:path';

const NEW_CERTIFICATE =
  'req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=localhost -addext subjectAltName=DNS:localhost';

/** A self-signed certificate for `localhost`, saved in this folder. */
export function newCertificate(folder: string) {
  const [certFile, keyFile] = [join(folder, 'cert.pem'), join(folder, 'key.pem')];
  execFileSync('openssl', [...NEW_CERTIFICATE.split(' '), '-out', certFile, '-keyout', keyFile], { stdio: 'pipe' });
  return { certFile, keyFile, cert: readFileSync(certFile), key: readFileSync(keyFile) };
}

/** Ends TLS, and adds its caller to `X-Forwarded-For`. */
export async function startTlsProxy({ cert, key }: { cert: Buffer; key: Buffer }, host: string, target: () => string) {
  const proxy = createServer({ cert, key }, (incoming, response) => {
    const callers = [incoming.headers['x-forwarded-for'], incoming.socket.remoteAddress].filter(Boolean).join(', ');
    const options = { method: incoming.method, headers: { ...incoming.headers, 'x-forwarded-for': callers } };
    const forwarded = request(target() + incoming.url, options, (answer) =>
      answer.pipe(response.writeHead(answer.statusCode!, answer.headers)),
    );
    incoming.pipe(forwarded.on('error', () => response.destroy()));
  });
  await once(proxy.listen(0, host), 'listening');
  return { port: (proxy.address() as AddressInfo).port, close: () => proxy.close().closeAllConnections() };
}
