import { Button } from '@mantine/core';
import type { ReactNode } from 'react';
import { apiUrl, fetchOk, type Query } from '../api/client.ts';
import { t } from '../language/translate.ts';
import { Action, buttonLook, type Look } from './Action.tsx';

/** Whatever type a file claims, it is saved as plain bytes, so the browser never runs it. */
export function saveFile(name: string, content: BlobPart): void {
  const href = URL.createObjectURL(new Blob([content], { type: 'application/octet-stream' }));
  Object.assign(document.createElement('a'), { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}

/** The browser streams the file to its disk, so its size does not matter. */
export function DownloadLink({ url, ...look }: Look & { url: string }): ReactNode {
  return (
    <Button
      {...buttonLook(look)}
      onClick={() => Object.assign(document.createElement('a'), { href: url, download: '' }).click()}
    />
  );
}

export function Download(props: Partial<Look> & { name: string; content: () => BlobPart }): ReactNode {
  const { name, label = t('Download'), look = 'small', content } = props;
  return <Action look={look} label={label} run={async () => saveFile(name, content())} />;
}

/** Every row that the filters match, as the API writes it for spreadsheets. */
export function ExportCsv({ name, route, query }: { name: string; route: string; query: Query }): ReactNode {
  async function run(): Promise<void> {
    const response = await fetchOk(apiUrl(route, { ...query, format: 'csv' }));
    saveFile(`${name}.csv`, await response.blob());
  }
  return <Action look="small" label={t('Export CSV')} run={run} />;
}
