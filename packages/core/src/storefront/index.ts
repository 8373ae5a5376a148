export { type Logo, logoUrl, readLogo } from './logo.ts';
export { readOpening } from './opening.ts';
export { hubPreview, listingPreview, type Preview } from './previews.ts';
export { readSitemap, type Sitemap } from './sitemap.ts';
