import { createHash, createHmac } from 'node:crypto';
import { json } from 'node:stream/consumers';
import { DESCHEDULER_GROUP, type PlaneAddress } from './api-server.ts';
import { AWS_CREDENTIALS } from './environment.ts';
import { LOOPBACK, serve } from './network.ts';

export interface Identity {
  arn: string;
  secretAccessKey: string;
  sessionToken?: string;
}

export interface TokenReview {
  token: string;
  accepted: boolean;
  /** Who signed it, when accepted; else why it was refused. */
  arn?: string;
  refusal?: string;
}

export const TEST_USER_ARN = 'arn:aws:iam::123456789012:user/testing';

const PREFIX = 'k8s-aws-v1.';
const LIFETIME_MS = 15 * 60_000;
const STS_HOST = /^sts\.([a-z0-9-]+)\.amazonaws\.(?:com|com\.cn|eu)$/;
const PARAMETERS =
  /^(Action|Version|X-Amz-(Algorithm|Credential|Date|Expires|SignedHeaders|Security-Token|Signature))$/;

const sha256 = (text: string) => createHash('sha256').update(text).digest('hex');
const hmac = (key: string | Buffer, text: string) => createHmac('sha256', key).update(text).digest();
const encode = (text: string) =>
  encodeURIComponent(text).replace(/[!'()*]/g, (mark) => `%${mark.charCodeAt(0).toString(16).toUpperCase()}`);

/** Signature Version 4, written from its specification so that it shares no code with the signer that it checks. */
function signatureOf(url: URL, clusterName: string, scope: string[], secretAccessKey: string): string {
  const query = [...url.searchParams]
    .filter(([name]) => name !== 'X-Amz-Signature')
    .map(([name, value]) => `${encode(name)}=${encode(value)}`)
    .sort();
  const headers = `host:${url.host}\nx-k8s-aws-id:${clusterName}\n`;
  const request = ['GET', url.pathname, query.join('&'), headers, 'host;x-k8s-aws-id', sha256('')].join('\n');
  const signed = ['AWS4-HMAC-SHA256', url.searchParams.get('X-Amz-Date'), scope.join('/'), sha256(request)].join('\n');
  return hmac(scope.reduce<string | Buffer>(hmac, `AWS4${secretAccessKey}`), signed).toString('hex');
}

function insist(holds: unknown, refusal: string): asserts holds {
  if (!holds) throw new Error(refusal);
}

function defaults() {
  return {
    /** The name that tokens must be signed for. */
    clusterName: 'test',
    /** Stands for the access entries: the groups of an IAM identity, or undefined when it has no entry. */
    groupsOf: (_arn: string): string[] | undefined => [DESCHEDULER_GROUP],
    /** Looks up keys other than the tests' own; set it to `moto.identityOf` for assumed roles. */
    identityOf: async (_accessKeyId: string): Promise<Identity | undefined> => undefined,
    /** Moves the webhook's clock, to let tokens expire. */
    clockOffsetMs: 0,
    /** Also takes tokens signed for loopback, as the AWS CLI's are while `AWS_ENDPOINT_URL` points there. */
    acceptsLoopback: false,
    reviews: [] as TokenReview[],
  };
}

async function signerOf(token: string, settings: ReturnType<typeof defaults>): Promise<string> {
  insist(/^k8s-aws-v1\.[\w-]+$/.test(token) && token.length <= 4096, 'not an EKS token');
  const url = new URL(Buffer.from(token.slice(PREFIX.length), 'base64url').toString());
  const parameter = (name: string) => url.searchParams.get(name) ?? '';
  const [accessKeyId = '', ...scope] = parameter('X-Amz-Credential').split('/');
  const date = parameter('X-Amz-Date');
  const local = settings.acceptsLoopback && url.hostname === LOOPBACK;
  const region = local ? scope[1] : STS_HOST.exec(url.host)?.[1];
  insist((local || url.protocol === 'https:') && url.pathname === '/' && region, 'not a regional STS address');
  insist(scope.join('/') === `${date.slice(0, 8)}/${region}/sts/aws4_request`, 'wrong credential scope');
  const known = [...url.searchParams.keys()].every((name) => PARAMETERS.test(name));
  insist(known && parameter('Action') === 'GetCallerIdentity', 'not a plain GetCallerIdentity');
  insist(parameter('X-Amz-SignedHeaders') === 'host;x-k8s-aws-id', 'the cluster name is not signed');
  insist(/^\d+$/.test(parameter('X-Amz-Expires')) && Number(parameter('X-Amz-Expires')) <= 900, 'bad X-Amz-Expires');
  const signedMs = Date.parse(date.replace(/^(....)(..)(..)T(..)(..)/, '$1-$2-$3T$4:$5:'));
  insist(Math.abs(Date.now() + settings.clockOffsetMs - signedMs) < LIFETIME_MS, 'expired');
  const identity: Identity | undefined =
    accessKeyId === AWS_CREDENTIALS.accessKeyId
      ? { arn: TEST_USER_ARN, ...AWS_CREDENTIALS }
      : await settings.identityOf(accessKeyId);
  insist(identity, 'unknown access key');
  insist(parameter('X-Amz-Security-Token') === (identity.sessionToken ?? ''), 'wrong session token');
  const signature = signatureOf(url, settings.clusterName, scope, identity.secretAccessKey);
  insist(signature === parameter('X-Amz-Signature'), 'the signature does not match');
  return identity.arn;
}

export type TokenWebhook = Awaited<ReturnType<typeof startTokenWebhook>>;

/** Judges bearer tokens for the API server as EKS's authenticator would, without calling STS. */
export async function startTokenWebhook({ tls, webhookPort: port }: PlaneAddress) {
  const settings = defaults();
  async function judge(token: string) {
    try {
      const arn = await signerOf(token, settings);
      const groups = settings.groupsOf(arn);
      insist(groups, `${arn} has no access entry`);
      settings.reviews.push({ token, accepted: true, arn });
      return { authenticated: true, user: { username: arn, groups } };
    } catch (error) {
      settings.reviews.push({ token, accepted: false, refusal: (error as Error).message });
      return { authenticated: false };
    }
  }
  const { stop } = await serve(
    async (request, response) => {
      const { apiVersion, kind, spec } = (await json(request)) as Record<string, { token: string }>;
      const status = await judge(spec?.token ?? '');
      response.setHeader('content-type', 'application/json').end(JSON.stringify({ apiVersion, kind, status }));
    },
    { tls, port },
  );
  return Object.assign(settings, { stop, reset: () => void Object.assign(settings, defaults()) });
}
