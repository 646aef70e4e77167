// Serves a site on this machine, and opens it in Chromium or Firefox, for tests and bench/.
import { once } from 'node:events';
import { readFile } from 'node:fs/promises';
import { createServer } from 'node:http';
import { createRequire } from 'node:module';
import { basename, extname, join } from 'node:path';
import { CHROMIUM_FLAGS, chromiumPath, firefoxPath } from '../report/dev/programs.js';

// Playwright, which opens the reports, cannot drive Debian's Firefox.
/** @type {import('../report/node_modules/puppeteer-core/lib/types.js')} */
const puppeteer = createRequire(new URL('../report/', import.meta.url))('puppeteer-core');

/** @type {Record<string, string>} The plainest of servers knows no type for WebAssembly. */
const TYPES = {
  '.html': 'text/html',
  '.css': 'text/css',
  '.js': 'text/javascript',
  '.txt': 'text/plain',
};

/**
 * Beneath a folder, as many hosts would. `requests` lists all that the server was asked.
 * @param {string} folder
 */
export async function serve(folder) {
  /** @type {string[]} */
  const requests = [];
  const server = createServer(async ({ method, url = '' }, response) => {
    requests.push(`${method} ${url}`);
    const name = basename(url.replace(/\?.*/, '').replace(/\/$/, '/index.html'));
    const contents = await readFile(join(folder, name)).catch(() => undefined);
    const type = TYPES[extname(name)] ?? 'application/octet-stream';
    response.writeHead(contents ? 200 : 404, { 'content-type': type }).end(contents);
  });
  await once(server.listen(0, '127.0.0.1').unref(), 'listening');
  const { port } = /** @type {import('node:net').AddressInfo} */ (server.address());
  return { address: `http://127.0.0.1:${port}/some/folder/`, requests };
}

/**
 * The browser that CHROMIUM or FIREFOX names, or else Debian's.
 * @param {'chromium' | 'firefox'} name
 * @param {string} [downloads] The folder for them.
 */
export function launch(name, downloads) {
  const defaultViewport = { width: 1280, height: 800 };
  if (name === 'firefox') {
    return puppeteer.launch({
      browser: 'firefox',
      executablePath: firefoxPath(),
      defaultViewport,
      extraPrefsFirefox: {
        'browser.download.alwaysOpenPanel': false,
        'browser.download.folderList': 2,
        'browser.download.dir': downloads ?? '',
      },
    });
  }
  return puppeteer.launch({
    executablePath: chromiumPath(),
    headless: 'shell',
    defaultViewport,
    downloadBehavior: downloads ? { policy: 'allow', downloadPath: downloads } : undefined,
    args: [...CHROMIUM_FLAGS, ...(process.getuid?.() === 0 ? ['--no-sandbox'] : [])],
  });
}

/**
 * Runs each command in the site's own worker, in the page that is open.
 * @param {import('../report/node_modules/puppeteer-core/lib/types.js').Page} page
 * @param {string[][]} commands
 * @returns {Promise<import('./site/engine/program.js').Outcome[]>}
 */
export function runInWorker(page, commands) {
  return page.evaluate(async (all) => {
    const compiled = await WebAssembly.compile(
      await (await fetch('goodputsim.wasm')).arrayBuffer(),
    );
    const worker = new Worker(URL.createObjectURL(await (await fetch('worker.js')).blob()));
    const outcomes = [];
    for (const words of all) {
      worker.postMessage({ compiled, request: { words, files: new Map() } });
      outcomes.push(
        await new Promise((resolve) => {
          worker.onmessage = ({ data }) => data.outcome && resolve(data.outcome);
        }),
      );
    }
    worker.terminate();
    return outcomes;
  }, commands);
}
