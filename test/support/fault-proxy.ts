import { Agent as HttpAgent, type IncomingHttpHeaders, type IncomingMessage, type ServerResponse } from 'node:http';
import { Agent as HttpsAgent } from 'node:https';
import { buffer } from 'node:stream/consumers';
import { pipeline } from 'node:stream/promises';
import { setTimeout as sleep } from 'node:timers/promises';
import { gunzipSync, gzipSync } from 'node:zlib';
import { type KeyPair, send, serve } from './network.ts';

export interface Exchange {
  method: string;
  /** Without the query. */
  path: string;
  query: URLSearchParams;
  headers: IncomingHttpHeaders;
  body: string;
  receivedMs: number;
  /** What the target answered, when the request was passed on. */
  targetStatus?: number;
  /** What the client was sent: the status, and the bytes of the body as they went over the wire. */
  status?: number;
  bytes: number;
  faulted: boolean;
}

export interface Reply {
  status: number;
  headers?: IncomingHttpHeaders;
  body?: string | Buffer;
  /** After the body, break the connection or keep silent, instead of ending the reply. */
  ending?: 'cut' | 'stall';
}

type TargetReply = Reply & { body: Buffer };

/** Decides one reply. `forward` asks the target, perhaps for something else. Undefined drops the connection. */
export type Fault = (
  forward: (changes?: Partial<Exchange>) => Promise<TargetReply>,
  request: Exchange,
) => Reply | undefined | Promise<Reply | undefined>;

export interface Rule {
  method?: string;
  /** The whole path without its query, or a pattern. */
  path?: string | RegExp;
  when?: (request: Exchange) => boolean;
  /** How many matching requests to let through first, and then how many to fault (all, unless given). */
  after?: number;
  times?: number;
  fault: Fault;
}

const firstPart = (body: Buffer, fraction: number) => body.subarray(0, Math.floor(body.length * fraction));

/** The reply with its body decompressed. */
export function plain({ headers: { 'content-encoding': encoding, ...headers } = {}, body, status }: TargetReply) {
  return { status, headers, body: encoding === 'gzip' ? gunzipSync(body) : body };
}

const partial =
  (ending: Reply['ending']) =>
  (fraction = 0.5): Fault =>
  async (forward) => {
    const reply = await forward();
    return { ...reply, body: firstPart(reply.body, fraction), ending };
  };

export const faults = {
  /** A Kubernetes Status. `fields` may hold `reason`, `message` and `details`. */
  status:
    (code: number, fields: Record<string, unknown> = {}, headers: IncomingHttpHeaders = {}): Fault =>
    () => ({
      status: code,
      headers: { 'content-type': 'application/json', ...headers },
      body: JSON.stringify({
        kind: 'Status',
        apiVersion: 'v1',
        status: 'Failure',
        message: 'injected',
        code,
        ...fields,
      }),
    }),
  /** As priority and fairness refuses: plain text. */
  throttle:
    (retryAfterSeconds?: number): Fault =>
    () => ({
      status: 429,
      headers: {
        'content-type': 'text/plain',
        ...(retryAfterSeconds !== undefined && { 'retry-after': `${retryAfterSeconds}` }),
      },
      body: 'Too many requests, please try again later.\n',
    }),
  html:
    (status = 502): Fault =>
    () => ({
      status,
      headers: { 'content-type': 'text/html' },
      body: '<html><body><h1>Bad Gateway</h1></body></html>',
    }),
  /** The connection breaks, or goes silent, after this fraction of the body. */
  cut: partial('cut'),
  stall: partial('stall'),
  /** A well-framed HTTP reply whose uncompressed body stops short. */
  truncate:
    (fraction = 0.5): Fault =>
    async (forward) => {
      const reply = plain(await forward());
      return { ...reply, body: firstPart(reply.body, fraction) };
    },
  /** A well-framed HTTP reply whose gzip stream stops short. */
  truncateGzip:
    (fraction = 0.5): Fault =>
    async (forward) => {
      const { status, headers, body } = plain(await forward());
      return { status, headers: { ...headers, 'content-encoding': 'gzip' }, body: firstPart(gzipSync(body), fraction) };
    },
  /** The target acts on the request, but the client never hears of it. */
  loseReply: (): Fault => (forward) => forward().then(() => undefined),
  /** The connection breaks, or stays silent, and the target sees nothing. */
  drop: (): Fault => () => undefined,
  hang: (): Fault => () => new Promise(() => {}),
  delay:
    (delayMs: number): Fault =>
    (forward) =>
      sleep(delayMs).then(() => forward()),
};

function matches({ method, path, when }: Rule, request: Exchange): boolean {
  const onPath = path instanceof RegExp ? path.test(request.path) : (path ?? request.path) === request.path;
  return onPath && (method ?? request.method) === request.method && (when?.(request) ?? true);
}

function unframed({ 'content-length': _length, 'transfer-encoding': _coding, ...headers }: IncomingHttpHeaders = {}) {
  return headers;
}

/** Stands in front of a control plane (with TLS) or of moto, records every exchange, and applies the first rule due. */
export async function startFaultProxy(
  { url: target, ca, tls }: { url: string; ca?: string; tls?: KeyPair },
  { compressed = true } = {},
) {
  const agent = ca ? new HttpsAgent({ ca, keepAlive: true }) : new HttpAgent();
  const rules = new Map<Rule, number>();
  const requests: Exchange[] = [];

  function dueFault(request: Exchange): Fault | undefined {
    for (const [rule, seen] of rules) {
      if (!matches(rule, request)) continue;
      rules.set(rule, seen + 1);
      const { after = 0, times = Number.POSITIVE_INFINITY } = rule;
      if (seen >= after && seen < after + times) return rule.fault;
    }
    return undefined;
  }

  async function relay(incoming: IncomingMessage, response: ServerResponse) {
    const { pathname: path, searchParams: query } = new URL(incoming.url ?? '', target);
    const sent = await buffer(incoming);
    const { method = 'GET', headers } = incoming;
    if (!compressed) delete headers['accept-encoding'];
    const exchange: Exchange = {
      method,
      path,
      query,
      headers,
      body: `${sent}`,
      receivedMs: Date.now(),
      bytes: 0,
      faulted: false,
    };
    requests.push(exchange);
    const open = async (changes: Partial<Exchange> = {}) => {
      const { method, path, query, headers } = { ...exchange, ...changes };
      const url = `${target}${path}${query.size > 0 ? `?${query}` : ''}`;
      const reply = await send(
        url,
        { method, headers: unframed(headers), agent },
        changes.body ?? (sent.length > 0 ? sent : undefined),
      );
      exchange.targetStatus = reply.statusCode;
      return reply;
    };
    const fault = dueFault(exchange);
    if (!fault) {
      const reply = await open();
      exchange.status = reply.statusCode;
      response.writeHead(reply.statusCode ?? 502, reply.headers).flushHeaders();
      const passed = pipeline(reply, response);
      reply.on('data', (chunk) => {
        exchange.bytes += chunk.length;
      });
      return passed;
    }
    exchange.faulted = true;
    const reply = await fault(async (changes) => {
      const answer = await open(changes);
      return { status: answer.statusCode ?? 502, headers: answer.headers, body: await buffer(answer) };
    }, exchange);
    if (!reply) return void response.destroy();
    const { status, body = '', ending } = reply;
    Object.assign(exchange, { status, bytes: Buffer.byteLength(body) });
    response.writeHead(status, unframed(reply.headers));
    if (ending) response.write(body, () => ending === 'cut' && response.destroy());
    else response.end(body);
  }

  const server = await serve((incoming, response) => relay(incoming, response).catch(() => response.destroy()), {
    tls,
  });
  return {
    url: server.url,
    port: server.port,
    requests,
    inject(...added: Rule[]) {
      for (const rule of added) rules.set(rule, 0);
    },
    /** Forgets the rules and the record. */
    clear() {
      rules.clear();
      requests.length = 0;
    },
    async stop() {
      await server.stop();
      agent.destroy();
    },
  };
}
