function essence(mediaType: string): string {
  return mediaType.replace(/;.*/s, '').trim().toLowerCase();
}

/** Whether a card's input modes take a file of this type. Cards also write `text` for `text/*`, and `file` for any. */
export function acceptsMediaType(modes: string[], mediaType: string): boolean {
  const wanted = essence(mediaType);
  const [family] = wanted.split('/');
  const fitting = [wanted, family, `${family}/*`, '*/*', '*', 'file', 'application/octet-stream'];
  return modes.length === 0 || modes.some((mode) => fitting.includes(essence(mode)));
}
