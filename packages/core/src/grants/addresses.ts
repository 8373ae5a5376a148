/** The rules for the addresses that an app names. */
const MAX_CHARACTERS = 2048;
const LOOPBACK = /^(http:\/\/(?:127\.0\.0\.1|\[::1\]|localhost))(?::\d{1,5})?(?=[/?]|$)/;

function plainUrl(text: string): URL | null {
  const url = /^https?:\/\/[\x21-\x7e]+$/.test(text) && text.length <= MAX_CHARACTERS ? URL.parse(text) : null;
  return url && !url.username && !url.password && !/[#\\]/.test(text) ? url : null;
}

/** True for an address on the person's own machine. */
export function isLocal(uri: string): boolean {
  return LOOPBACK.test(uri) || /^(127\.[\d.]+|\[::1\]|(.+\.)?localhost\.?)$/.test(new URL(uri).hostname);
}

/** A code may travel over https, or stay on the person's machine. */
export function isRedirectUri(uri: string): boolean {
  const url = plainUrl(uri);
  return url !== null && (url.protocol === 'https:' || LOOPBACK.test(uri));
}

/** Letter for letter, except that a program on loopback gets its port only when it starts (RFC 8252). */
export function isRegistered(uri: string, registered: string[]): boolean {
  const withoutPort = (each: string): string => each.replace(LOOPBACK, '$1');
  return isRedirectUri(uri) && registered.map(withoutPort).includes(withoutPort(uri));
}

/** True for a client id that is the address of a metadata document: https, with a path, and in its one spelling. */
export function isDocumentUrl(clientId: string): boolean {
  const url = plainUrl(clientId);
  return url?.protocol === 'https:' && url.pathname !== '/' && url.href === clientId;
}

/** The one of `known` that a resource indicator names, whatever the case of its host or its last slash. */
export function resourceNamed(given: string, known: string[]): string | undefined {
  const spelling = (uri: string): string | undefined => URL.parse(uri)?.href.replace(/\/$/, '');
  return known.find((each) => spelling(each) === spelling(given));
}

/** The address with an answer added to its own query, which stays as it is. */
export function withAnswer(uri: string, answer: Record<string, string | undefined>): string {
  const given = Object.entries(answer).filter((entry): entry is [string, string] => entry[1] !== undefined);
  return `${uri}${uri.includes('?') ? '&' : '?'}${new URLSearchParams(given).toString()}`;
}
