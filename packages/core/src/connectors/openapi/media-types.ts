/** In the order in which the hub prefers them for a request. */
export const BODY_FORMS = ['json', 'form', 'multipart', 'bytes'] as const;

/** The media type without its parameters. */
export function essenceOf(mediaType: string): string {
  return mediaType.split(';', 1)[0]!.trim().toLowerCase();
}

export function bodyFormOf(mediaType: string): (typeof BODY_FORMS)[number] {
  const essence = essenceOf(mediaType);
  if (/[/+]json$/.test(essence)) return 'json';
  if (essence === 'application/x-www-form-urlencoded') return 'form';
  return essence === 'multipart/form-data' ? 'multipart' : 'bytes';
}
