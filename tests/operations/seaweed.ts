import { spawn } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import { mkdtemp, rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import {
  CreateBucketCommand,
  ListMultipartUploadsCommand,
  ListObjectsV2Command,
  PutObjectCommand,
  S3Client,
} from '@aws-sdk/client-s3';
import { cached, run } from '../frameworks/install.ts';
import { eventually } from '../support/hub.ts';
import { endProcess, freePort, waitForOutput } from '../support/processes.ts';

const PACKAGE = 'seaweedfs=4.18';
const Bucket = 'hub';

async function weedProgram() {
  const install = (folder: string) =>
    run('micromamba', ['create', '-qy', '-p', join(folder, 'env'), '-c', 'conda-forge', PACKAGE]);
  return process.env.TEST_WEED ?? join(await cached('seaweedfs', PACKAGE, install), 'env/bin/weed');
}

/** A real S3 server on loopback, with one bucket. `env` points a hub at it, and keeps its client from looking elsewhere. */
export async function startSeaweed() {
  const [program, folder] = await Promise.all([weedProgram(), mkdtemp(join(tmpdir(), 'a2a-hub-s3-'))]);
  const credentials = { accessKeyId: 'hub', secretAccessKey: randomUUID() };
  const identity = {
    name: 'hub',
    credentials: [{ accessKey: 'hub', secretKey: credentials.secretAccessKey }],
    actions: ['Admin', 'Read', 'Write', 'List'],
  };
  await writeFile(join(folder, 's3.json'), JSON.stringify({ identities: [identity] }));
  const ports = new Set<number>();
  while (ports.size < 8) ports.add(await freePort());
  const names = ['s3', 'master', 'volume', 'filer'].flatMap((part) => [`${part}.port`, `${part}.port.grpc`]);
  const options = {
    dir: folder,
    ip: '127.0.0.1',
    'ip.bind': '127.0.0.1',
    s3: true,
    's3.config': join(folder, 's3.json'),
    's3.port.iceberg': 0,
    's3.localSocket': join(folder, 's3.sock'),
    'filer.localSocket': join(folder, 'filer.sock'),
    'master.telemetry': false,
    'master.raftHashicorp': true,
    'master.volumeSizeLimitMB': 256,
    'volume.max': 20,
    'volume.minFreeSpace': '100MiB',
    ...Object.fromEntries([...ports].map((port, index) => [names[index], port])),
  };
  const args = Object.entries(options).map(([name, value]) => `-${name}=${value}`);
  const child = spawn(program, ['server', ...args], { cwd: folder, env: { HOME: folder } });
  await waitForOutput(child, /S3 API Server/);

  const endpoint = `http://127.0.0.1:${[...ports][0]}`;
  const client = new S3Client({
    endpoint,
    credentials,
    region: 'us-east-1',
    forcePathStyle: true,
    defaultsMode: 'standard',
  });
  await eventually(() => client.send(new CreateBucketCommand({ Bucket })));
  await eventually(() => client.send(new PutObjectCommand({ Bucket, Key: 'ready', Body: 'yes' })));
  return {
    env: (prefix: string) => ({
      HUB_FILES_URL: `s3://${Bucket}/${prefix}`,
      AWS_ENDPOINT_URL: endpoint,
      AWS_ACCESS_KEY_ID: credentials.accessKeyId,
      AWS_SECRET_ACCESS_KEY: credentials.secretAccessKey,
      AWS_EC2_METADATA_DISABLED: 'true',
    }),
    /** The ids of the objects under the prefix, and of its unfinished uploads. */
    async idsUnder(prefix: string) {
      const { Contents = [] } = await client.send(new ListObjectsV2Command({ Bucket, Prefix: `${prefix}/` }));
      const { Uploads = [] } = await client.send(new ListMultipartUploadsCommand({ Bucket }));
      return [...Contents, ...Uploads].flatMap(
        ({ Key }) => Key!.match(new RegExp(`(?<=^/?${prefix}/)file_\\w+`)) ?? [],
      );
    },
    async stop() {
      client.destroy();
      await endProcess(child, 'SIGKILL');
      await rm(folder, { recursive: true, force: true, maxRetries: 3 });
    },
  };
}
