export { background } from './background.ts';
export { CATALOG_PATH, publicCatalog } from './catalog.ts';
export { discoverAgents } from './discover.ts';
export { catchUpIndex } from './indexer.ts';
export { isFull, type Ranked, shortfall } from './merit.ts';
export { startSearchModel } from './model/local-model.ts';
export { previewSearch } from './preview.ts';
export { nearestAgents, rankAgents } from './ranking.ts';
export { listSkills } from './skills.ts';
