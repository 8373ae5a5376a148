/** A path on the hub itself, so that a link cannot use sign-in to send people elsewhere. */
export function ownPath(next: string | null | undefined, fallback = '/'): string {
  return next && /^\/(?![/\\])[!-~]*$/.test(next) ? next : fallback;
}
