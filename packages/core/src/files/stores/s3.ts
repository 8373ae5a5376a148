import { Readable } from 'node:stream';
import {
  AbortMultipartUploadCommand,
  DeleteObjectCommand,
  GetObjectCommand,
  HeadObjectCommand,
  ListMultipartUploadsCommand,
  S3Client,
} from '@aws-sdk/client-s3';
import { Upload } from '@aws-sdk/lib-storage';
import { MINUTE_MS, SECOND_MS } from '../../platform/clock.ts';
import type { FileStore } from './store.ts';

/** S3 takes no smaller part, and no more parts than this. */
const SMALLEST_PART_BYTES = 5 * 2 ** 20;
const MOST_PARTS = 10_000;
const PARTS_IN_FLIGHT = 2;

function unlessAbsent(error: Error): null {
  if (['NoSuchKey', 'NotFound', 'NoSuchUpload'].includes(error.name)) return null;
  throw error;
}

/** The client finds its region, credentials and endpoint in AWS's usual settings. */
export function s3Store(url: URL, largestFileBytes: number): FileStore {
  const { AWS_ENDPOINT_URL_S3, AWS_ENDPOINT_URL, AWS_REGION, AWS_DEFAULT_REGION, AWS_PROFILE } = process.env;
  const isOtherServer = Boolean(AWS_ENDPOINT_URL_S3 || AWS_ENDPOINT_URL);
  const client = new S3Client({
    region: AWS_REGION || AWS_DEFAULT_REGION || (isOtherServer && !AWS_PROFILE ? 'us-east-1' : undefined),
    // Other servers seldom have a host name for each bucket.
    forcePathStyle: isOtherServer,
    requestHandler: {
      connectionTimeout: 10 * SECOND_MS,
      socketTimeout: MINUTE_MS,
      // A download holds its connection for as long as its reader takes, so a pool would let slow readers stall the rest.
      httpAgent: { maxSockets: Infinity },
      httpsAgent: { maxSockets: Infinity },
    },
  });
  const prefix = decodeURIComponent(url.pathname).split('/').filter(Boolean);
  const objectOf = (id: string): { Bucket: string; Key: string } => ({
    Bucket: url.hostname,
    Key: [...prefix, id].join('/'),
  });
  const partSize = Math.max(SMALLEST_PART_BYTES, Math.ceil(largestFileBytes / MOST_PARTS));
  return {
    uploadBytes: (PARTS_IN_FLIGHT + 1) * partSize,
    async write(id, bytes) {
      const params = { ...objectOf(id), Body: Readable.from(bytes, { objectMode: false }) };
      await new Upload({ client, params, partSize, queueSize: PARTS_IN_FLIGHT }).done();
    },
    async read(id, range) {
      const wanted = new GetObjectCommand({ ...objectOf(id), Range: range && `bytes=${range.start}-${range.end}` });
      return ((await client.send(wanted).catch(unlessAbsent))?.Body as Readable | undefined) ?? null;
    },
    has: async (id) => (await client.send(new HeadObjectCommand(objectOf(id))).catch(unlessAbsent)) !== null,
    async remove(id) {
      const { Bucket, Key } = objectOf(id);
      await client.send(new DeleteObjectCommand({ Bucket, Key })).catch(unlessAbsent);
      // The parts of an upload whose process died are no object, and would be kept and billed for good.
      const { Uploads = [] } = await client.send(new ListMultipartUploadsCommand({ Bucket, Prefix: Key }));
      for (const { UploadId } of Uploads.filter((upload) => upload.Key?.endsWith(id))) {
        await client.send(new AbortMultipartUploadCommand({ Bucket, Key, UploadId })).catch(unlessAbsent);
      }
    },
    close: () => client.destroy(),
  };
}
