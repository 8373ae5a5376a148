/** What the token of a mailed link says, for a person to check first. The hub refuses a token that was changed. */
export function factIn(token: string, name: string): string {
  try {
    const base64 = token.split('.')[0]!.replaceAll('-', '+').replaceAll('_', '/');
    const bytes = Uint8Array.from(atob(base64), (character) => character.charCodeAt(0));
    const fact = (JSON.parse(new TextDecoder().decode(bytes)) as Record<string, unknown>)[name];
    return typeof fact === 'string' ? fact.slice(0, 1024) : '';
  } catch {
    return '';
  }
}
