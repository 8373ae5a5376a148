import type { Agent } from '@a2a-hub/contracts/agents';
import type { Page } from '@a2a-hub/contracts/common';
import { MultiSelect } from '@mantine/core';
import { useDebouncedValue } from '@mantine/hooks';
import { useQueries } from '@tanstack/react-query';
import type { ReactNode } from 'react';
import { get, path } from '../../api/client.ts';
import { useApi } from '../../api/queries.ts';
import { shortId } from '../../language/format.ts';
import { t } from '../../language/translate.ts';
import { TYPING_PAUSE_MS } from '../../ui/Filters.tsx';
import { useEnclosingForm } from '../../ui/Form.tsx';

function useAgentsById(ids: string[]): Agent[] {
  const queries = ids.map((id) => {
    const route = path`/agents/${id}`;
    return { queryKey: [route, {}], queryFn: () => get<Agent>(route) };
  });
  return useQueries({ queries }).flatMap(({ data }) => data ?? []);
}

interface AgentsFieldProps {
  name: string;
  /** Holds what was typed and not picked, so that the form can refuse to drop it. */
  searchName: string;
  label: string;
  most?: number;
}

/** Picks agents by searching for them. A pasted id also finds one that search leaves out, such as a paused one. */
export function AgentsField({ name, searchName, label, most }: AgentsFieldProps): ReactNode {
  const form = useEnclosingForm();
  const chosen = form.values[name] as string[];
  const typed = form.values[searchName] as string;
  const setTyped = (text: string): void => form.setFieldValue(searchName, text);
  const [q] = useDebouncedValue(typed.trim(), TYPING_PAUSE_MS);
  const isId = q.startsWith('agt_');
  const searched = useApi<Page<Agent>>('/agents/discover', { q, limit: 10 }, { enabled: !isId });
  const byId = useAgentsById([...new Set(isId ? [q, ...chosen] : chosen)]);
  const found = isId ? byId.filter(({ agent_id }) => agent_id === q) : (searched.data?.items ?? []);
  const labels = new Map([...found, ...byId].map(({ agent_id: id, name }) => [id, `${name} · ${shortId(id)}`]));
  const offered = [...new Set([...found.map(({ agent_id }) => agent_id), ...chosen])];
  return (
    <MultiSelect
      searchable
      hidePickedOptions
      label={label}
      maxValues={most}
      placeholder={t('Search by name, or paste an ID')}
      nothingFoundMessage={
        typed && (searched.isFetching || q !== typed.trim() ? t('Loading') : t('No agent was found.'))
      }
      data={offered.map((value) => ({ value, label: labels.get(value) ?? value }))}
      // The hub has matched them, by more than their names.
      filter={({ options }) => options}
      searchValue={typed}
      onInput={({ currentTarget }) => setTyped(currentTarget.value)}
      onOptionSubmit={() => setTyped('')}
      {...form.getInputProps(name)}
    />
  );
}
