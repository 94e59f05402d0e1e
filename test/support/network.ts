import { execFileSync } from 'node:child_process';
import { randomInt } from 'node:crypto';
import { once } from 'node:events';
import { readFileSync, writeFileSync } from 'node:fs';
import http, { type IncomingMessage, type RequestListener } from 'node:http';
import https from 'node:https';
import { type AddressInfo, createServer } from 'node:net';
import { join } from 'node:path';
import { scratchFolder } from './processes.ts';
import { requireTool } from './tools.ts';

export const LOOPBACK = '127.0.0.1';

/** From below the range that the kernel hands out, so that no outgoing connection takes it before it is used. */
export async function freePort(): Promise<number> {
  for (;;) {
    const port = randomInt(12_000, 32_000);
    const server = createServer().listen(port, LOOPBACK);
    if (!(await once(server, 'listening').catch(() => false))) continue;
    await once(server.close(), 'close');
    return port;
  }
}

/** PEM texts. */
export interface KeyPair {
  cert: string;
  key: string;
}

/** Serves HTTP on loopback, or HTTPS when given `tls`. */
export async function serve(listener: RequestListener, { tls, port = 0 }: { tls?: KeyPair; port?: number } = {}) {
  const server = tls ? https.createServer({ cert: tls.cert, key: tls.key }, listener) : http.createServer(listener);
  server.keepAliveTimeout = 0;
  await once(server.listen(port, LOOPBACK), 'listening');
  const bound = (server.address() as AddressInfo).port;
  return {
    port: bound,
    url: `${tls ? 'https' : 'http'}://${LOOPBACK}:${bound}`,
    async stop() {
      const closed = once(server.close(), 'close');
      server.closeAllConnections();
      await closed;
    },
  };
}

/** Sends one request; the reply's body is still to be read. */
export function send(url: string, options: https.RequestOptions, body?: string | Buffer): Promise<IncomingMessage> {
  return new Promise((resolve, reject) => {
    const request = (url.startsWith('https:') ? https : http).request(url, options, resolve).on('error', reject);
    // Node does not frame the body of a DELETE by itself.
    if (body !== undefined) request.setHeader('content-length', Buffer.byteLength(body));
    request.end(body);
  });
}

/** A certificate authority. What it issues is good for a server on loopback and for a client. */
export function createAuthority(name = 'test-ca') {
  const folder = scratchFolder();
  const openssl = (line: string, ...rest: string[]) =>
    execFileSync(requireTool('openssl'), [...line.split(' '), ...rest], { cwd: folder, stdio: 'pipe' });
  const read = (file: string) => readFileSync(join(folder, file), 'utf8');
  const certify = (file: string, subject: string, signer: string, extensions: string) => {
    writeFileSync(join(folder, 'extensions'), `${extensions}\nsubjectKeyIdentifier=hash`);
    openssl(`ecparam -name prime256v1 -genkey -noout -out ${file}.key`);
    openssl(`req -new -key ${file}.key -out request -subj`, subject);
    const serial = randomInt(2 ** 31);
    openssl(
      `x509 -req -sha256 -in request -days 2 -set_serial ${serial} -extfile extensions ${signer} -out ${file}.crt`,
    );
    return { cert: read(`${file}.crt`), key: read(`${file}.key`) };
  };
  const own = certify(
    'ca',
    `/CN=${name}`,
    '-signkey ca.key',
    'basicConstraints=critical,CA:TRUE\nkeyUsage=keyCertSign',
  );
  const leaf = `subjectAltName=IP:${LOOPBACK},DNS:localhost\nextendedKeyUsage=serverAuth,clientAuth`;
  return {
    ca: own.cert,
    issue: (subject = '/CN=localhost'): KeyPair => certify('leaf', subject, '-CA ca.crt -CAkey ca.key', leaf),
  };
}
