import { describe, expect, it, onTestFinished } from 'vitest';
import { freePort, hasControlPlane, hasTools, REPOSITORY, startServer } from '../support/index.ts';
import { invokeAsTyped, invokeLinesIn } from '../support/stack.ts';

describe.skipIf(!hasControlPlane() || !hasTools('moto', 'aws'))('npm run local', () => {
  it('prints invocations that work', async () => {
    const args = ['--import', 'tsx', 'test/local/main.ts', '--port', String(await freePort())];
    const local = startServer(process.execPath, args, { cwd: REPOSITORY });
    onTestFinished(local.stop);
    await local.waitUntil(() => local.log().includes('kubectl'));
    expect(await Promise.all(invokeLinesIn(local.log()).map((line) => invokeAsTyped(line)))).toMatchObject([
      {
        cluster: 'example',
        dryRun: true,
        evictions: [{ name: 'api-1' }, { name: 'web-2' }],
        held: [{ code: 'Pacing' }],
      },
      { clusters: [{ cluster: 'example', status: 'completed', evicted: 2 }] },
    ]);
  });
});
