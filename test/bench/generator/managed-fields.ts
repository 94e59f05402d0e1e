import type { Json } from '../../support/objects.ts';

/** The lists that the API server tracks item by item, with the fields that name an item. */
const LIST_KEYS: Record<string, string[]> = {
  containers: ['name'],
  env: ['name'],
  volumes: ['name'],
  volumeMounts: ['mountPath'],
  ports: ['containerPort', 'protocol'],
  conditions: ['type'],
  ownerReferences: ['uid'],
  topologySpreadConstraints: ['topologyKey', 'whenUnsatisfiable'],
};
const ATOMIC = new Set(['fieldRef', 'secretKeyRef', 'labelSelector', 'selector', 'nodeSelector']);

function fieldsOf(value: unknown, name = ''): Json {
  if (typeof value !== 'object' || value === null || ATOMIC.has(name)) return {};
  if (!Array.isArray(value)) {
    const present = Object.entries(value).filter(([, child]) => child !== undefined);
    return { '.': {}, ...Object.fromEntries(present.map(([key, child]) => [`f:${key}`, fieldsOf(child, key)])) };
  }
  const keys = LIST_KEYS[name];
  return keys ? Object.fromEntries(value.map((item) => [`k:${JSON.stringify(item, keys)}`, fieldsOf(item)])) : {};
}

/** The entry of `metadata.managedFields` that writing `written` would leave. */
export function managedBy(manager: string, apiVersion: string, time: string, written: Json) {
  const { '.': _root, ...fieldsV1 } = fieldsOf(written);
  const subresource = 'status' in written ? 'status' : undefined;
  return { manager, operation: 'Update', apiVersion, time, fieldsType: 'FieldsV1', fieldsV1, subresource };
}
