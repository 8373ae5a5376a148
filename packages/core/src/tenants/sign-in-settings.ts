import { hasMailSignIn } from '../mail/index.ts';
import type { Settings } from '../platform/settings.ts';

/** Whether a person can sign in, through a provider or by mail. */
export function hasAccounts(settings: Settings): boolean {
  return (settings.HUB_OIDC_ISSUER ?? settings.HUB_GITHUB_CLIENT_ID) !== undefined || hasMailSignIn(settings);
}

/** The settings of sign-in that have no effect, or one that can hardly be meant, each with what to do about it. */
export function signInWarnings(settings: Settings): string[] {
  const { HUB_OIDC_ISSUER: issuer, HUB_TRUSTED_EMAIL_ISSUERS: trusted } = settings;
  const hasProvider = hasAccounts(settings);
  const remedy =
    'there is no sign-in provider. Set HUB_OIDC_ISSUER or HUB_GITHUB_CLIENT_ID, with its client, or SMTP_URL.';
  return [
    !hasProvider && settings.HUB_SIGN_UP === 'open' && `HUB_SIGN_UP is open, but nobody can sign up: ${remedy}`,
    !hasProvider && settings.HUB_OPERATOR_EMAILS.length > 0 && `Nobody in HUB_OPERATOR_EMAILS can sign in: ${remedy}`,
    !settings.HUB_PUBLIC_CATALOG &&
      settings.HUB_SIGN_UP === 'open' &&
      hasMailSignIn(settings) &&
      'Anyone with a mailbox can join this internal hub and see its agents. Set HUB_SIGN_UP=invited or HUB_MAIL_SIGN_IN=false.',
    trusted.length > 0 &&
      !trusted.includes(issuer ?? '') &&
      'HUB_TRUSTED_EMAIL_ISSUERS has no effect, since it does not name HUB_OIDC_ISSUER. Give the same address in both.',
  ].filter((warning) => warning !== false);
}
