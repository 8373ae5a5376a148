import { mkdir } from 'node:fs/promises';
import { sizeText } from '@a2a-hub/contracts/file-parts';
import type { HubFile } from '@a2a-hub/contracts/files';
import { Command } from 'commander';
import { uploadShown } from '../attachments.ts';
import { listCommand, show, withExamples } from '../options.ts';
import { details, timeOf } from '../output.ts';
import { freePathIn, isFolder, requireWritable, saveFile, writeToStandardOutput } from '../results.ts';
import { hubOf } from '../session.ts';

function showFile(command: Command, file: HubFile): void {
  const { file_id: File, filename: Name, media_type: Type, size, sha256, url: Address, expires_at } = file;
  show(
    command,
    file,
    details({ File, Name, Type, Size: sizeText(size), 'SHA-256': sha256, Address, Expires: timeOf(expires_at) }),
  );
}

const listFiles = listCommand<HubFile>(
  'list',
  {
    ID: (file) => file.file_id,
    NAME: (file) => file.filename,
    SIZE: (file) => sizeText(file.size),
    CREATED: (file) => timeOf(file.created_at),
    EXPIRES: (file) => timeOf(file.expires_at),
  },
  (command, page) => hubOf(command).files.list(page),
).description('the files that count against your quota');

export const filesCommand: Command = withExamples(
  new Command('files').description('upload, download and delete files'),
  'files upload scan.pdf',
  'files download file_… --out scan.pdf',
).addCommand(listFiles, { isDefault: true });

filesCommand
  .command('upload <file>')
  .description('store a file, or standard input for -, and print its address')
  .option('--name <name>', "the file's name (default: its own)")
  .option('--type <type>', "its media type (default: by the name's ending)")
  .action(async (path: string, { name, type }: { name?: string; type?: string }, command: Command) =>
    showFile(command, await uploadShown(hubOf(command), path, { filename: name, mediaType: type })),
  );

filesCommand
  .command('show <file>')
  .description("a file's name, size and hash")
  .action(async (id: string, _options, command: Command) => showFile(command, await hubOf(command).files.get(id)));

filesCommand
  .command('download <file>')
  .description('save a file under its own name')
  .option('--out <path>', 'a file, a folder, or - for standard output', '.')
  .action(async (id: string, { out }: { out: string }, command: Command) => {
    const hub = hubOf(command);
    const file = await hub.files.get(id);
    if (out === '-') return writeToStandardOutput(hub, file);
    requireWritable(out);
    if (isFolder(out)) await mkdir(out, { recursive: true });
    await saveFile(hub, file, isFolder(out) ? freePathIn(out, file.filename) : out);
  });

filesCommand
  .command('delete <file>')
  .description('delete a file whose tasks are all settled')
  .action(async (id: string, _options, command: Command) => {
    const file = await hubOf(command).files.delete(id);
    show(command, file, `Deleted ${file.file_id}`);
  });
