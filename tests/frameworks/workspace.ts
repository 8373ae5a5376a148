import { type ChildProcess, spawn } from 'node:child_process';
import { once } from 'node:events';
import { cp, mkdir, mkdtemp, readFile, rm, symlink, writeFile } from 'node:fs/promises';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { tmpdir } from 'node:os';
import { delimiter, join } from 'node:path';
import { EXAMPLES, install, run } from './install.ts';
import type { Peer } from './peers.ts';

/** Turns off telemetry, tracing, update checks, downloads and the search for cloud credentials. */
export const QUIET = {
  AGNO_TELEMETRY: 'false',
  ANONYMIZED_TELEMETRY: 'false',
  AWS_EC2_METADATA_DISABLED: 'true',
  CREWAI_DISABLE_TELEMETRY: 'true',
  CREWAI_DISABLE_TRACKING: 'true',
  CREWAI_DISABLE_VERSION_CHECK: 'true',
  CREWAI_TRACING_ENABLED: 'false',
  DO_NOT_TRACK: '1',
  FASTMCP_CHECK_FOR_UPDATES: 'off',
  FASTMCP_TELEMETRY_MODE: 'off',
  GOPROXY: 'off',
  LANGGRAPH_CLI_NO_ANALYTICS: '1',
  LANGGRAPH_NO_VERSION_CHECK: 'true',
  LANGSMITH_TRACING: 'false',
  MASTRA_AUTO_REFRESH_PROVIDERS: 'false',
  MASTRA_OFFLINE: 'true',
  MASTRA_TELEMETRY_DISABLED: '1',
  METADATA_SERVER_DETECTION: 'none',
  NO_GCE_CHECK: 'true',
  OTEL_SDK_DISABLED: 'true',
};

const running = new Set<ChildProcess>();
/** Ends the whole process group, since `go run` and others serve from a child. */
function end(child: ChildProcess) {
  if (running.delete(child)) process.kill(-child.pid!, 'SIGKILL');
}
process.once('exit', () => running.forEach(end));

/** A proxy that notes each address beyond loopback that a program asks for, and reaches none. */
export async function startDeadEnd() {
  const addresses: string[] = [];
  const server = createServer()
    .on('request', (request) => addresses.push(request.url!) && request.destroy())
    .on('connect', (request, socket) => addresses.push(request.url!) && socket.destroy());
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const url = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
  return { addresses, server, environment: { HTTP_PROXY: url, HTTPS_PROXY: url, NO_PROXY: '127.0.0.1,localhost' } };
}

/** What following the guide leaves in an example's folder. */
const USERS_OWN = /\/(\.venv|node_modules|\.env|\.langgraph_api|conversations)$/;

async function copyExample({ folder, edit }: Pick<Peer, 'folder' | 'edit'>, target: string) {
  await cp(join(EXAMPLES, folder), target, { recursive: true, filter: (path) => !USERS_OWN.test(path) });
  if (!edit) return;
  const source = await readFile(join(target, edit.file), 'utf8');
  if (!source.includes(edit.from)) throw new Error(`${folder}/${edit.file} does not hold "${edit.from}".`);
  await writeFile(join(target, edit.file), source.replace(edit.from, edit.to));
}

/** A copy of the peer's example with its packages. Its programs get none of the user's settings or credentials. */
export async function openWorkspace(peer: Pick<Peer, 'stack' | 'folder' | 'edit'>, settings: Record<string, string>) {
  const { programs, modules } = await install(peer.stack);
  const root = await mkdtemp(join(tmpdir(), 'a2a-hub-framework-'));
  const [cwd, home] = [join(root, peer.folder), join(root, 'home')];
  await Promise.all([copyExample(peer, cwd), mkdir(home)]);
  if (modules) await symlink(modules, join(cwd, 'node_modules'));
  const deadEnd = await startDeadEnd();
  const goCaches =
    peer.stack.runtime === 'go' && JSON.parse(await run('go', ['env', '-json', 'GOCACHE', 'GOMODCACHE']));
  const PATH = [programs ?? [], process.env.PATH].flat().join(delimiter);
  const environment = { PATH, HOME: home, ...QUIET, ...goCaches, ...deadEnd.environment, ...settings };
  const children: ChildProcess[] = [];
  return {
    outsideCalls: deadEnd.addresses,
    start(command: string, more: Record<string, string>) {
      const env = { ...environment, ...more };
      const child = spawn('sh', ['-c', command], { cwd, env, detached: true, stdio: ['ignore', 'pipe', 'pipe'] });
      children.push(child);
      running.add(child.once('exit', () => running.delete(child)));
      const program = { printed: '', log: '', ended: once(child, 'close').then(([code]) => code as number | null) };
      child.stdout.on('data', (text: string) => (program.printed += text));
      for (const stream of [child.stdout, child.stderr])
        stream.setEncoding('utf8').on('data', (text: string) => (program.log += text));
      return program;
    },
    async close() {
      children.forEach(end);
      deadEnd.server.close();
      await rm(root, { recursive: true, maxRetries: 5 });
    },
  };
}
export type Workspace = Awaited<ReturnType<typeof openWorkspace>>;
