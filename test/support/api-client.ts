import { readFileSync } from 'node:fs';
import { Agent } from 'node:https';
import { text } from 'node:stream/consumers';
import pLimit from 'p-limit';
import { parseAllDocuments } from 'yaml';
import { resourceOf } from './etcd.ts';
import { send } from './network.ts';
import { type ApiObject, type Json, merge } from './objects.ts';

const GROUP_VERSIONS: Record<string, string[]> = {
  'apps/v1': ['ReplicaSet', 'Deployment', 'StatefulSet', 'DaemonSet'],
  'batch/v1': ['Job', 'CronJob'],
  'policy/v1': ['PodDisruptionBudget'],
  'autoscaling/v2': ['HorizontalPodAutoscaler'],
  'coordination.k8s.io/v1': ['Lease'],
  'events.k8s.io/v1': ['Event'],
  'scheduling.k8s.io/v1': ['PriorityClass'],
  'storage.k8s.io/v1': ['CSINode', 'StorageClass'],
  'rbac.authorization.k8s.io/v1': ['Role', 'RoleBinding', 'ClusterRole', 'ClusterRoleBinding'],
  'apiregistration.k8s.io/v1': ['APIService'],
};

const versionOf = (kind: string) => Object.keys(GROUP_VERSIONS).find((key) => GROUP_VERSIONS[key]?.includes(kind));

function pathOf(kind: string, namespace?: string, name?: string, apiVersion = versionOf(kind) ?? 'v1') {
  const root = apiVersion === 'v1' ? '/api/v1' : `/apis/${apiVersion}`;
  return [root, namespace && `namespaces/${namespace}`, resourceOf(kind), name].filter(Boolean).join('/');
}

/** An object, or `Kind/namespace/name`, or `Kind/name` for a kind without namespaces. */
type Reference = ApiObject | string;

function locate(reference: Reference): string {
  if (typeof reference !== 'string') {
    return pathOf(reference.kind, reference.metadata.namespace, reference.metadata.name, reference.apiVersion);
  }
  const [kind = '', ...rest] = reference.split('/');
  return pathOf(kind, rest.at(-2), rest.at(-1));
}

export class RequestFailed extends Error {
  readonly status: number | undefined;

  constructor(request: string, status: number | undefined, reply: string) {
    super(`${request} gave ${status}: ${reply}`);
    this.status = status;
  }
}

export const unlessAbsent = (error: unknown) => {
  if (error instanceof RequestFailed && error.status === 404) return undefined;
  throw error;
};

export const readManifest = (file: string): ApiObject[] =>
  parseAllDocuments(readFileSync(file, 'utf8')).flatMap((document) => document.toJS() ?? []);

type Owner = { uid: string };
const ownersOf = ({ metadata }: ApiObject) => metadata.ownerReferences as Owner[] | undefined;

export type ApiClient = ReturnType<typeof apiClient>;

export function apiClient(url: string, ca: string, token: string) {
  const agent = new Agent({ ca, keepAlive: true });
  /** The server chooses UIDs, so a builder's UID is translated wherever it is given as an owner. */
  const assignedUids = new Map<string | undefined, string | undefined>();

  /** The raw reply, for streams and for other media types. */
  const open = (method: string, path: string, headers: Record<string, string> = {}, body?: string) =>
    send(url + path, { method, agent, headers: { authorization: `Bearer ${token}`, ...headers } }, body);

  async function request(method: string, path: string, body?: unknown, type = 'application/json') {
    const response = await open(method, path, { 'content-type': type }, body ? JSON.stringify(body) : undefined);
    const reply = await text(response);
    if ((response.statusCode ?? 500) >= 300) throw new RequestFailed(`${method} ${path}`, response.statusCode, reply);
    return response.headers['content-type']?.includes('json') ? JSON.parse(reply) : reply;
  }

  /** A JSON merge patch. */
  const patch = (reference: Reference, body: Json, subresource?: 'status'): Promise<ApiObject> =>
    request('PATCH', [locate(reference), subresource].filter(Boolean).join('/'), body, 'application/merge-patch+json');

  async function createOne(object: ApiObject): Promise<ApiObject> {
    const { kind, apiVersion, metadata, status } = object;
    const ownerReferences = ownersOf(object)?.map((owner) => ({
      ...owner,
      uid: assignedUids.get(owner.uid) ?? owner.uid,
    }));
    const body = merge(object, { metadata: { uid: undefined, ownerReferences } });
    const made = await request(
      'POST',
      `${pathOf(kind, metadata.namespace, '', apiVersion)}?fieldValidation=Strict`,
      body,
    );
    assignedUids.set(metadata.uid, made.metadata.uid);
    return status && kind !== 'Node' ? patch(made, { status }, 'status') : made;
  }

  return {
    open,
    request,
    patch,
    /** Creates objects with their status, owners before what they own, and returns the server's copies in order. */
    async create(...given: (ApiObject | ApiObject[])[]): Promise<ApiObject[]> {
      const objects = given.flat();
      const limit = pLimit(8);
      const made = new Map<ApiObject, ApiObject>();
      const first = ['Namespace', 'PriorityClass', 'RuntimeClass', 'CustomResourceDefinition'];
      const waveOf = (object: ApiObject) => {
        if (first.includes(object.kind)) return 0;
        return object.kind === 'Pod' ? 3 : 1 + Number(!!ownersOf(object));
      };
      for (const wave of [0, 1, 2, 3]) {
        const members = objects.filter((object) => waveOf(object) === wave);
        await limit.map(members, async (object) => made.set(object, await createOne(object)));
      }
      return objects.flatMap((object) => made.get(object) ?? []);
    },
    get: (reference: Reference): Promise<ApiObject | undefined> =>
      request('GET', locate(reference)).catch(unlessAbsent),
    /** In all namespaces, each with its `kind`. `query` takes `labelSelector`, `fieldSelector` and the like. */
    async list(kind: string, query: Record<string, string> = {}): Promise<ApiObject[]> {
      const { items, apiVersion } = await request('GET', `${pathOf(kind)}?${new URLSearchParams(query)}`);
      return items.map((item: Json) => ({ apiVersion, kind, ...item }));
    },
    /** At once, with no grace period. */
    remove: (reference: Reference) => request('DELETE', `${locate(reference)}?gracePeriodSeconds=0`),
    close: () => agent.destroy(),
  };
}
