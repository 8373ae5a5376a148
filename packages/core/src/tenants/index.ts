export { issueAccessToken, MCP_PATH, readAccessToken, signAccessToken } from './access-tokens.ts';
export { deleteAccount, foundedBefore } from './account-deletion.ts';
export { listAuditRecords } from './audit-records.ts';
export { authenticate, invalidCredential, standingActor } from './authenticate.ts';
export { background } from './background.ts';
export { reviseTenant } from './change.ts';
export {
  acceptInvitation,
  addresseeToken,
  invite,
  listInvitations,
  previewInvitation,
  withdrawInvitation,
} from './invitations.ts';
export { keyIdIn } from './key-secret.ts';
export { keyTerms, requireApprover, requireUnlimited, requireWithdrawer, STARTING_BUDGET_MICROS } from './key-terms.ts';
export { addKey, changeKey, createKey, getKey, listKeys, revokeKey, revokeProjectKeys, rotateKey } from './keys.ts';
export { endedLockouts, type Lockout, lockoutsOf, lockoutsWithin, pausedEnd } from './lockouts.ts';
export { confirmContact } from './contact.ts';
export { addressOf, ownReaderKey } from './mail-choices.ts';
export { mailSignInLink, signInByMail } from './mail-sign-in.ts';
export { describeCaller } from './me.ts';
export { changeRole, join, listMembers, lockUser, removeMember, requirePerson, ROLE_SCOPES } from './members.ts';
export { allowanceKey, countProviderCall, countRequest } from './rate-limit.ts';
export { refuseReservedName } from './reserved-names.ts';
export {
  isUnpaid,
  learnTurnOf,
  markPaid,
  signUpAdvice,
  signUpAgent,
  signUpUrl,
  UNPAID_FILE_BYTES,
  unpaidAmong,
} from './self-sign-up.ts';
export {
  endSession,
  type Identity,
  isOperatorUser,
  type OpenedSession,
  sessionActor,
  signInPerson,
  signInWithKey,
  switchTenant,
} from './sessions.ts';
export { operatorSignInLink, SIGN_IN_LINK_PATH, signInWithLink } from './sign-in-link.ts';
export { hasAccounts, signInWarnings } from './sign-in-settings.ts';
export { listSigningKeys, rotateSigningKey } from './signing-key-rotation.ts';
export { tenantRows, tenantSuspended } from './tenant-state.ts';
export {
  addOwnTenant,
  createTenant,
  getTenant,
  issueKey,
  listTenants,
  tenantDetails,
  visibleTenant,
} from './tenants.ts';
