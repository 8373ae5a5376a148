import type { Hub } from '@a2a-hub/core/platform/hub';
import type { Preview } from '@a2a-hub/core/storefront';
import escapeHtml from 'escape-html';

function metaTags(attribute: 'name' | 'property', tags: Record<string, string | undefined>): string[] {
  return Object.entries(tags).flatMap(([name, content]) =>
    content === undefined ? [] : `<meta ${attribute}="${name}" content="${escapeHtml(content)}" />`,
  );
}

/** A page's title and link preview. A page without a preview is kept out of search engines. */
export function headOf({ settings: { HUB_NAME: name } }: Hub, preview: Preview | null): string {
  const whole = !preview || preview.title === name ? name : `${preview.title} · ${name}`;
  const titleTag = `<title>${escapeHtml(whole)}</title>`;
  if (!preview) return [titleTag, ...metaTags('name', { robots: 'noindex' })].join('\n');
  const { title, description, url, imageUrl } = preview;
  return [
    titleTag,
    `<link rel="canonical" href="${escapeHtml(url)}" />`,
    ...metaTags('name', { description, 'twitter:card': 'summary' }),
    ...metaTags('property', {
      'og:type': 'website',
      'og:site_name': name,
      'og:title': title,
      'og:description': description,
      'og:url': url,
      'og:image': imageUrl,
    }),
  ].join('\n');
}
