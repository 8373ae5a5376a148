export { background } from './background.ts';
export { type ClientCredentials, registerClient } from './clients.ts';
export { askForConsent, declineConsent, giveConsent, readConsentRequest } from './consent.ts';
export { oauthError } from './refusal.ts';
export { exchangeGrant, revokeGrant } from './tokens.ts';
