import { type ApiClient, bodyOf, type TestHub } from './hub.ts';

/** A new project of the tenant's, with a client that holds its key. */
export async function openProject(hub: Pick<TestHub, 'client'>, owner: ApiClient, terms: object = {}) {
  const id: string = bodyOf(await owner.post('/projects', { name: 'Catalogue', budget: 1, ...terms })).project_id;
  const path = `/projects/${id}`;
  const { api_key: apiKey, key_id: keyId } = bodyOf(await owner.post(`${path}/keys`));
  return { id, path, apiKey, keyId, key: hub.client(apiKey), read: async () => bodyOf(await owner.get(path)) };
}

export async function newKey(hub: Pick<TestHub, 'client'>, owner: ApiClient, terms: object = {}) {
  const { api_key: apiKey, key_id: keyId } = bodyOf(await owner.post('/keys', { name: 'Another', ...terms }));
  return { ...hub.client(apiKey), apiKey, keyId };
}
