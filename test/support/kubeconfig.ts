import type { KeyPair } from './network.ts';

const base64 = (text: string) => Buffer.from(text).toString('base64');

export interface Access {
  url: string;
  ca: string;
  token?: string;
  client?: KeyPair;
  /** Of the cluster and its context. */
  name?: string;
}

export function kubeconfigText({ url, ca, token, client, name = 'test' }: Access): string {
  const user = client
    ? { 'client-certificate-data': base64(client.cert), 'client-key-data': base64(client.key) }
    : { token };
  return JSON.stringify({
    apiVersion: 'v1',
    kind: 'Config',
    clusters: [{ name, cluster: { server: url, 'certificate-authority-data': base64(ca) } }],
    users: [{ name, user }],
    contexts: [{ name, context: { cluster: name, user: name } }],
    'current-context': name,
  });
}
