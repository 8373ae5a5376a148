import { execSync } from 'node:child_process';
import { readFile } from 'node:fs/promises';
import { join } from 'node:path';
import axe from 'axe-core';
import { type Browser, type BrowserContextOptions, chromium, type Locator, type Page } from 'playwright-core';
import { afterAll, afterEach, beforeAll, expect } from 'vitest';
import { eventually } from '../support/hub.ts';

export const PHONE = { width: 375, height: 740 };
/** A name for this machine that a hub takes for a public one. */
export const PUBLIC_HOST = 'market.test';
const DESK = { width: 1280, height: 800 };

function launchChromium() {
  return chromium.launch({
    executablePath: process.env.CHROMIUM ?? execSync('command -v chromium', { encoding: 'utf8' }).trim(),
    args: [
      // Nothing but this machine can be reached, whatever a page or Chromium itself asks for.
      `--host-resolver-rules=MAP ${PUBLIC_HOST} 127.0.0.1, MAP * ~NOTFOUND, EXCLUDE 127.0.0.1`,
      '--no-proxy-server',
      // An emulated GPU and the address bar's own pages would double the cost of each window.
      '--disable-gpu',
      '--disable-software-rasterizer',
      '--disable-features=WebUIOmniboxPopup,WebUIOmniboxAimPopup,InitialWebUI,PreloadTopChromeWebUI,PaintHolding,Translate',
    ],
  });
}

const openRequests = new WeakMap<Page, Set<unknown>>();

/** Adds to `faults` every page error, breach of the content security policy, dialog and call to another host. */
function watch(page: Page, faults: string[]) {
  const open = new Set<unknown>();
  openRequests.set(page, open);
  page.on('pageerror', (error) => faults.push(`${page.url()}: ${error.stack}`));
  page.on('console', (message) => {
    // Chromium logs each refusal by the API, which the console shows as a message.
    if (message.type() === 'error' && !message.text().startsWith('Failed to load resource')) {
      faults.push(`${page.url()}: ${message.text()}`);
    }
  });
  page.on('dialog', (dialog) => {
    faults.push(`A script opened a dialog: ${dialog.message()}`);
    void dialog.dismiss();
  });
  page.on('request', (request) => {
    const { hostname } = new URL(request.url());
    if (!['127.0.0.1', PUBLIC_HOST].includes(hostname)) faults.push(`A request left the hub: ${request.url()}`);
    if (request.isNavigationRequest()) open.clear();
    if (request.resourceType() !== 'eventsource') open.add(request);
  });
  page.on('requestfinished', (request) => open.delete(request));
  page.on('requestfailed', (request) => open.delete(request));
}

interface Visitor extends BrowserContextOptions {
  /** Signs in with this key beforehand. */
  apiKey?: string;
}

async function openPage(browser: Browser, hubUrl: string, faults: string[], { apiKey, ...options }: Visitor) {
  const defaults = { baseURL: hubUrl, locale: 'en-US', viewport: DESK, reducedMotion: 'reduce' } as const;
  const context = await browser.newContext({ ...defaults, ...options });
  if (apiKey) await context.request.post('/a2a/v1/session', { data: { api_key: apiKey }, failOnStatusCode: true });
  const page = await context.newPage();
  page.setDefaultTimeout(60_000);
  watch(page, faults);
  return page;
}

/** Returns a function that opens a new visitor's page. A fault on any page fails the test. */
export function useBrowser(hubUrl: () => string) {
  let browser: Browser;
  const faults: string[] = [];
  beforeAll(async () => void (browser = await launchChromium()));
  afterEach(async () => {
    const found = faults.splice(0);
    await Promise.all(browser.contexts().map((context) => context.close()));
    expect(found).toEqual([]);
  });
  afterAll(() => browser.close());
  return (visitor: Visitor = {}) => openPage(browser, hubUrl(), faults, visitor);
}

/** Waits until the screen has its title, and nothing on it is loading. */
export async function loaded(page: Page) {
  await page.locator('h1').waitFor();
  await eventually(async () => {
    const busy = await page.evaluate(
      () =>
        new Promise((done) => requestAnimationFrame(() => done(document.querySelector('[aria-busy=true]') !== null))),
    );
    return !busy && openRequests.get(page)!.size === 0;
  });
}

/** Goes to a screen as a link within the console does, without loading the page again. */
export async function moveTo(page: Page, address: string) {
  const before = await page.locator('h1').elementHandle();
  await page.evaluate((to) => {
    history.pushState(null, '', to);
    dispatchEvent(new PopStateEvent('popstate'));
  }, address);
  await before!.waitForElementState('hidden');
  await loaded(page);
}

export async function seriousViolations(page: Page) {
  if (!(await page.evaluate(() => 'axe' in window))) await page.evaluate(axe.source);
  const standards = ['wcag2a', 'wcag2aa', 'wcag21a', 'wcag21aa', 'wcag22aa'];
  return page.evaluate(async (runOnly) => {
    const { violations } = await (window as any).axe.run({ runOnly, resultTypes: ['violations'], preload: false });
    return (violations as axe.Result[])
      .filter(({ impact }) => impact === 'serious' || impact === 'critical')
      .flatMap(({ id, nodes }) => nodes.map(({ html, failureSummary }) => `${id}: ${html} ${failureSummary}`));
  }, standards);
}

/** With `SCREENSHOTS` set to a folder, saves a picture of the screen there. */
export async function photograph(page: Page, name: string) {
  const folder = process.env.SCREENSHOTS;
  if (!folder) return;
  await page.screenshot({ path: join(folder, `${name}.png`), fullPage: true });
}

type Within = Page | Locator;

export const button = (within: Within, name: string) => within.getByRole('button', { name, exact: true });
export const link = (within: Within, name: string) => within.getByRole('link', { name, exact: true });
export const field = (within: Within, label: string) => within.getByLabel(label, { exact: true });
export const region = (within: Within, name: string) => within.getByRole('region', { name, exact: true });
export const row = (within: Within, text: string) => within.getByRole('row').filter({ hasText: text });

export function expectText(where: Locator, ...texts: string[]) {
  return eventually(async () => {
    const shown = (await where.allInnerTexts()).join('\n').replace(/\s+/g, ' ');
    for (const text of texts) expect(shown).toContain(text);
  });
}

/** The field is marked as wrong, has the focus, and is described by this message. */
export function expectFieldError(input: Locator, message: string) {
  return eventually(async () => {
    const state = await input.evaluate((element) => ({
      invalid: element.getAttribute('aria-invalid'),
      focused: document.activeElement === element,
      description: element.ariaDescribedByElements?.map((each) => each.textContent).join(' '),
    }));
    expect(state).toEqual({ invalid: 'true', focused: true, description: expect.stringContaining(message) });
  });
}

/** Opens a dialog by its button, fills its fields by their labels, and submits it. */
export async function submitDialog(opener: Locator, values: Record<string, string> = {}) {
  await opener.click();
  const dialog = opener.page().getByRole('dialog');
  for (const [label, value] of Object.entries(values)) await field(dialog, label).fill(value);
  await dialog.locator('[type=submit]').click();
  return dialog;
}

/** Reads the secret that a dialog shows once, and closes the dialog. */
export async function secretIn(dialog: Locator) {
  const secret = await dialog.locator('pre').innerText();
  await button(dialog, 'Done').click();
  await dialog.waitFor({ state: 'detached' });
  return secret;
}

export async function download(trigger: Locator) {
  const [file] = await Promise.all([trigger.page().waitForEvent('download'), trigger.click()]);
  return { name: file.suggestedFilename(), text: await readFile(await file.path(), 'utf8') };
}
