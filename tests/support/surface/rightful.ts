import { pathParameters } from '../../../apps/api/src/http/route.ts';
import { OPERATOR_KEY } from '../core.ts';
import { bearer, type Entrance } from './entrances.ts';
import type { Holdings, TaskStage } from './holdings.ts';
import { type Extras, type Fields, sampleValues } from './samples.ts';
import type { Surface } from './surface.ts';

function stageFor({ name }: Entrance): TaskStage {
  if (/\/(statements|concede|resolve)$/.test(name)) return 'disputed';
  if (/\/(accept|dispute|reviews)$|accept_|dispute_|review_/.test(name)) return 'completed';
  return /\/input$|answer_/.test(name) ? 'input_required' : 'working';
}

/** The ids of the things that a successful call may leave unfit for the next. */
function usedUpBy({ name, route, writes }: Entrance): string[] {
  if (!writes || /send|hire|quote/i.test(name)) return [];
  const names = route ? pathParameters(route) : [name.endsWith('_project') ? 'project_id' : 'task_id'];
  return names.map((each) => (each === 'settlement_id' ? 'task_id' : each));
}

/** Calls an entrance as one who may, on things that are in the right state for it. `alter` changes the sample first. */
export async function callRightfully(
  { hub, agent }: Surface,
  owner: Holdings,
  entrance: Entrance,
  extras: Extras,
  alter = (request: Fields) => request,
) {
  const usedUp = usedUpBy(entrance);
  if (usedUp.includes('task_id') || !entrance.route) await owner.bringTaskTo(stageFor(entrance));
  if (/(Get|Delete)TaskPush/.test(entrance.name)) await owner.addPushConfig();
  const request = alter(entrance.sample(sampleValues(owner.ids, agent), extras));
  const answer = await entrance.call(
    bearer(entrance.access === 'operator' ? OPERATOR_KEY : owner.tenant.apiKey),
    request,
  );
  if (answer.status < 300) {
    if (entrance.name.endsWith('/suspension')) await hub.operator.delete(`/tenants/${owner.ids.tenant_id}/suspension`);
    for (const name of usedUp) await owner.renew(name);
  }
  return { ...answer, request };
}
