import { createInterface } from 'node:readline';
import type { ApiClient } from './api-client.ts';
import type { ApiObject } from './objects.ts';

export type Change = 'LISTED' | 'ADDED' | 'MODIFIED' | 'DELETED';

/** Reports every pod there is, and then every change. The server drops a watcher that lags, so this one resumes. */
export async function watchPods(admin: ApiClient, report: (change: Change, pod: ApiObject) => void) {
  const { items, metadata } = await admin.request('GET', '/api/v1/pods');
  for (const item of items) report('LISTED', { apiVersion: 'v1', kind: 'Pod', ...item });
  let version = metadata.resourceVersion;
  let stopped = false;
  let failure: unknown;
  let hangUp = () => {};

  async function follow() {
    while (!stopped) {
      const reply = await admin.open('GET', `/api/v1/pods?watch=1&resourceVersion=${version}`);
      hangUp = () => reply.destroy();
      if (stopped) return hangUp();
      for await (const line of createInterface({ input: reply })) {
        const { type, object } = JSON.parse(line);
        if (stopped) return;
        if (reply.statusCode !== 200 || type === 'ERROR') throw new Error(line);
        version = object.metadata.resourceVersion;
        report(type, object);
      }
    }
  }
  follow().catch((cause) => {
    if (!stopped) failure = new Error('The watch on pods failed.', { cause });
  });

  return {
    check() {
      if (failure) throw failure;
    },
    stop() {
      stopped = true;
      hangUp();
    },
  };
}
