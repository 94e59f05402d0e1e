import { type ApiClient, RequestFailed } from './api-client.ts';
import { type ApiObject, ago, pod } from './objects.ts';
import { watchPods } from './watch.ts';

export interface KubeletOptions {
  /** Which bound, Pending pods become Running and Ready. All, unless given. */
  starts?: (pod: ApiObject) => boolean;
  /** Which terminating pods are finished. All, unless given. */
  finishes?: (pod: ApiObject) => boolean;
}

/** Plays every node's kubelet. */
export async function startKubelet(admin: ApiClient, { starts, finishes }: KubeletOptions = {}) {
  async function tend(seen: ApiObject) {
    const { name, namespace, uid, resourceVersion, deletionTimestamp } = seen.metadata;
    if (deletionTimestamp) {
      if (finishes?.(seen) === false) return;
      const options = { gracePeriodSeconds: 0, preconditions: { uid } };
      await admin.request('DELETE', `/api/v1/namespaces/${namespace}/pods/${name}`, options);
    } else if (seen.status?.phase === 'Pending' && starts?.(seen) !== false) {
      const { status } = pod(name, { node: String(seen.spec?.nodeName), spec: seen.spec, created: ago(0, Date.now()) });
      await admin.patch(seen, { metadata: { resourceVersion }, status }, 'status');
    }
  }
  const failures: unknown[] = [];
  const underWay = new Set<Promise<unknown>>();
  const watch = await watchPods(admin, (change, object) => {
    if (change === 'DELETED' || !object.spec?.nodeName) return;
    const work = tend(object)
      .catch((error) => {
        // A pod that changed or went meanwhile comes round again as an event of its own.
        if (!(error instanceof RequestFailed && [404, 409].includes(error.status ?? 0))) failures.push(error);
      })
      .finally(() => underWay.delete(work));
    underWay.add(work);
  });
  return {
    async stop() {
      watch.stop();
      await Promise.all(underWay);
      watch.check();
      if (failures.length > 0) throw new Error('The played kubelet failed.', { cause: failures[0] });
    },
  };
}
