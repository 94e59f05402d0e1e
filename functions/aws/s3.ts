import type { Readable } from 'node:stream';
import { GetObjectCommand, S3Client } from '@aws-sdk/client-s3';
import { CLIENT_LIMITS, callAws, required } from './call.ts';

/** Stops reading once it has more than `maxBytes`, and leaves it to the caller to refuse that much. */
export function readObject(bucket: string, key: string, maxBytes: number): Promise<Buffer> {
  const client = new S3Client({ ...CLIENT_LIMITS, followRegionRedirects: true });
  const mendDenial = 'S3 also says this of a key that does not exist. Check the key, then allow s3:GetObject on it.';
  return callAws({ action: 's3:GetObject', resource: `s3://${bucket}/${key}`, mendDenial }, async (options) => {
    const { Body, ContentLength } = await client.send(new GetObjectCommand({ Bucket: bucket, Key: key }), options);
    const chunks: Buffer[] = [];
    let bytes = 0;
    for await (const chunk of required(Body, 'body') as Readable) {
      chunks.push(chunk);
      bytes += chunk.length;
      if (bytes > maxBytes) break;
    }
    // The first half of a policy can be a valid policy without its exclusions.
    if (bytes <= maxBytes && bytes < (ContentLength ?? 0)) throw new Error('the object was cut short');
    return Buffer.concat(chunks);
  }).finally(() => client.destroy());
}
