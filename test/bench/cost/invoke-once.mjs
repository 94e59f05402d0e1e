// Usage: node invoke-once.mjs BUNDLE. Loads a function and invokes it once, as a new Lambda instance would.
const startedMs = performance.now();
const { handler } = await import(process.argv[2]);
const loadedMs = performance.now();
const { status, message } = await handler(
  {},
  {
    awsRequestId: 'benchmark',
    invokedFunctionArn: 'arn:aws:lambda:eu-west-1:123456789012:function:deschedule',
    getRemainingTimeInMillis: () => 900_000 - performance.now(),
  },
);
if (status !== 'completed') throw new Error(`The pass was ${status}: ${message}`);
console.log(
  JSON.stringify({ nodeMs: startedMs, initMs: loadedMs - startedMs, invokeMs: performance.now() - loadedMs }),
);
