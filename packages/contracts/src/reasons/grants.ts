/** Why an app cannot be signed in. None has a blank, so the consent page can take one from its address. */
export const GRANTS = {
  app_unknown: 'The hub does not know this app. Remove the hub from the app, and add it again.',
  app_document_unreadable: "The hub could not fetch the app's metadata document. Try again, or tell the app's maker.",
  app_document_invalid: "The app's metadata document is not valid. Tell the app's maker.",
  app_return_unknown: 'The app asked to return to an address that it has not registered.',
  app_wants_no_code: 'The app asked for a kind of sign-in that the hub does not offer. It has to ask for a code.',
  app_without_pkce: 'The app did not protect its request. It has to use PKCE with S256.',
  app_resource_foreign: "The app asked for access to another server. Give it the address of the hub's /mcp.",
  app_state_too_long: "The app's request is too long.",
  app_request_over: 'This request has been answered or has expired. Start again from the app.',
  app_scope_unasked: 'The app did not ask for this permission.',
  grant_has_no_secret: 'This key belongs to an app that signed in, and has no secret. Revoke it, and sign in again.',
} as const;
