import { spawn } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import type { IncomingMessage, ServerResponse } from 'node:http';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { text } from 'node:stream/consumers';
import { AWS_REGION } from './environment.ts';
import { serve } from './network.ts';
import { REPOSITORY } from './tools.ts';

export interface LambdaFunction {
  /** The module that exports `handler`. */
  file: string;
  env: Record<string, string | undefined>;
  timeoutMs?: number;
}

export interface LambdaOptions {
  node?: string;
  /** The root of the function's archive. */
  cwd?: string;
  port?: number;
  onLog?: (line: string) => void;
}

interface Reply {
  payload: unknown;
  failed?: boolean;
}

/** moto's default account. */
export const ACCOUNT = '123456789012';

const RUNTIME = join(REPOSITORY, 'test', 'support', 'lambda-runtime.mjs');
const REPLY_MARK = 'REPLY ';
const MOST_REPLY_BYTES = 6_291_556;

export const builtFunction = (name: 'deschedule' | 'fan-out') => join(REPOSITORY, 'dist', 'lambda', `${name}.mjs`);

const crashed = (errorType: string, errorMessage: string): Reply => ({
  failed: true,
  payload: { errorType, errorMessage },
});

function startEnvironment(name: string, definition: LambdaFunction, { node, cwd, onLog }: LambdaOptions) {
  const { file, env, timeoutMs = 120_000 } = definition;
  const child = spawn(node ?? process.execPath, [RUNTIME, file, REPLY_MARK], { cwd, env: { ...process.env, ...env } });
  let answer = (_: Reply) => {};
  for (const stream of [child.stdout, child.stderr]) {
    createInterface(stream).on('line', (line) => {
      if (!line.startsWith(REPLY_MARK)) onLog?.(line);
      else if (Buffer.byteLength(line) > MOST_REPLY_BYTES)
        answer(crashed('Function.ResponseSizeTooLarge', 'Too large'));
      else answer(JSON.parse(line.slice(REPLY_MARK.length)));
    });
  }
  child.on('close', () => answer(crashed('Runtime.ExitError', 'The runtime exited, or ran out of time')));
  child.stdin.on('error', () => child.kill('SIGKILL'));
  const invokedFunctionArn = `arn:aws:lambda:${AWS_REGION}:${ACCOUNT}:function:${name}`;
  return {
    child,
    run(event: unknown): Promise<Reply> {
      const context = { awsRequestId: randomUUID(), functionName: name, invokedFunctionArn };
      const timer = setTimeout(() => child.kill('SIGKILL'), timeoutMs);
      child.stdin.write(`${JSON.stringify({ event, context, deadlineMs: Date.now() + timeoutMs })}\n`);
      return new Promise<Reply>((resolve) => {
        answer = resolve;
      }).finally(() => clearTimeout(timer));
    },
  };
}

export type Lambda = Awaited<ReturnType<typeof startLambda>>;

/** Serves Lambda's Invoke API on loopback. As there, a process takes one event at a time, and is kept warm. */
export async function startLambda(functions: Record<string, LambdaFunction>, options: LambdaOptions = {}) {
  const environments: (ReturnType<typeof startEnvironment> & { name: string; busy: boolean })[] = [];
  const log: string[] = [];
  const onLog = options.onLog ?? ((line: string) => void log.push(line));

  function idleEnvironment(name: string) {
    const warm = environments.find((each) => each.name === name && !each.busy && each.child.stdout.readable);
    if (warm) return warm;
    const definition = functions[name];
    if (!definition) throw new Error(`There is no function ${name}.`);
    const env = { AWS_ENDPOINT_URL_LAMBDA: server.url, ...definition.env };
    const cold = { ...startEnvironment(name, { ...definition, env }, { ...options, onLog }), name, busy: false };
    environments.push(cold);
    return cold;
  }

  async function run(name: string, event: unknown): Promise<Reply> {
    const environment = idleEnvironment(name);
    environment.busy = true;
    const reply = await environment.run(event);
    environment.busy = false;
    return reply;
  }

  async function answer(request: IncomingMessage, response: ServerResponse) {
    const refuse = (status: number, type: string, message: string) =>
      response.writeHead(status, { 'x-amzn-errortype': type }).end(JSON.stringify({ message }));
    const name = /^\/2015-03-31\/functions\/([\w-]+)\/invocations/.exec(request.url ?? '')?.[1] ?? '';
    if (!Object.hasOwn(functions, name)) {
      return refuse(404, 'ResourceNotFoundException', `The functions are ${Object.keys(functions).join(' and ')}`);
    }
    let event: unknown;
    try {
      event = JSON.parse((await text(request)) || '{}');
    } catch {
      return refuse(400, 'InvalidRequestContentException', 'Could not parse request body into json');
    }
    const running = run(name, event);
    if (request.headers['x-amz-invocation-type'] === 'Event') return response.writeHead(202).end();
    const { payload, failed } = await running;
    return response.writeHead(200, failed ? { 'x-amz-function-error': 'Unhandled' } : {}).end(JSON.stringify(payload));
  }

  const server = await serve(answer, { port: options.port ?? 0 });
  return {
    url: server.url,
    /** Every line that the functions wrote, unless `onLog` took them. */
    log,
    /** Those of the lines that are JSON: log records and embedded metrics. */
    records: () => log.filter((line) => line.startsWith('{')).map((line) => JSON.parse(line)),
    /** What the function returned, or `{ errorType, errorMessage }`. */
    invoke: async (name: string, event: unknown = {}) => JSON.parse(JSON.stringify((await run(name, event)).payload)),
    async stop() {
      for (const { child } of environments) child.kill('SIGKILL');
      await server.stop();
    },
  };
}
