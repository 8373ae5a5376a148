export { daysWithoutAccess, hasAccess } from './access.ts';
export { changeVettedKey, createVettedKey } from './allowed-agents.ts';
export { applyListing, findOwnListing } from './apply.ts';
export { changedAuth, hasCredentials } from './auth.ts';
export { changeAgent, replaceSigningSecret, retireAgent } from './change.ts';
export { draftVersion, type Overrides, plainDescription, vetAuth } from './draft.ts';
export { connectionKey, habitsOf, keepHabits, type Lesson } from './habits.ts';
export { checkIntervalMs, notePullContact, noteTraffic, recordCheck, REFRESH_INTERVAL_MS } from './health.ts';
export { type CardSource, type FetchedSource, withoutCredentials } from './imported.ts';
export {
  type AgentVersion,
  canSee,
  getListing,
  getVersion,
  isOpenTo,
  type Listing,
  requireCatalog,
  visibleListing,
} from './listings.ts';
export { getAgent, listAgents, listStatusChanges, listVersions } from './read.ts';
export {
  type PreparedListing,
  prepareListing,
  previewListing,
  requireFreeName,
  saveListing,
  saveListings,
} from './register.ts';
export { adopting, reviseTerms, saysTheSame, sourceOf, type StoredTerms } from './revise.ts';
export { prepareSchemaProcess } from './schema-processes.ts';
export { checkValue, vetSchema } from './schemas.ts';
export { type CallAuth, type Contact, contactOf, contactsOf, openAuth } from './secrets.ts';
export {
  type CardForm,
  HUB_SKILL,
  type Publication,
  publishedCard,
  publishedHubCard,
  servedCard,
} from './served-card.ts';
export {
  addVersion,
  type AgentRow,
  lockAgent,
  managedAgent,
  nameTaken,
  ownedAgent,
  refuseRetired,
  retire,
  saveAgent,
} from './store.ts';
export { toolInput } from './tool-input.ts';
export {
  addressesOf,
  type Connection,
  contentOf,
  domainOf,
  domainsOf,
  namesItsOutput,
  newAddress,
  provableDomain,
  pullsTasks,
  type ToolConnection,
  toolOf,
  UNSIGNED,
  type VersionContent,
  type VersionDraft,
  versionOf,
} from './versions.ts';
export { agentViews, meanRating, oneAgentView } from './view.ts';
