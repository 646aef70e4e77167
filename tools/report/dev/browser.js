// Opens reports in headless Chromium: the one that CHROMIUM names, or else Debian's light shell.
import { execFile } from 'node:child_process';
import { pathToFileURL } from 'node:url';
import { promisify } from 'node:util';
import { chromium } from 'playwright-core';
import { CHROMIUM_FLAGS, chromiumPath } from './programs.js';

export function launch() {
  return chromium.launch({
    executablePath: chromiumPath(),
    args: ['--no-first-run', ...CHROMIUM_FLAGS],
  });
}

/**
 * Runs the program that GOODPUTSIM names, and returns its standard output.
 * @param {string[]} words
 * @param {string} cwd
 */
export async function goodputsim(words, cwd) {
  const program = process.env.GOODPUTSIM ?? 'goodputsim';
  return (await promisify(execFile)(program, words, { cwd, maxBuffer: 1 << 28 })).stdout;
}

/**
 * Waits until what has changed is painted.
 * @param {import('playwright-core').Page} page
 */
export async function painted(page) {
  for (let frame = 0; frame < 3; frame++)
    await page.evaluate(() => new Promise(requestAnimationFrame));
}

/**
 * `problems` collects console messages, exceptions and requests for anything but the page itself.
 * @param {import('playwright-core').Browser} browser
 * @param {string} file
 * @param {import('playwright-core').BrowserContextOptions} [options]
 */
export async function open(browser, file, options = {}) {
  const page = await browser.newPage({
    viewport: { width: 1280, height: 800 },
    offline: true,
    ...options,
  });
  const address = pathToFileURL(file).href;
  /** @type {string[]} */
  const problems = [];
  page.on('console', (message) => problems.push(`console: ${message.text()}`));
  page.on('pageerror', (error) => problems.push(`exception: ${error.stack}`));
  page.on(
    'request',
    (request) => request.url() !== address && problems.push(`request: ${request.url()}`),
  );
  await page.goto(address);
  if (problems.length === 0) await page.waitForSelector('body[data-drawn-ms]');
  return { page, problems };
}
