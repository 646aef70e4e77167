// Someone who uses the site, in a browser of their own.
import assert from 'node:assert/strict';
import { existsSync, mkdirSync, readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { launch, serve } from '../../tools/web/browsers.js';
import { folder } from './native.js';

const PATIENCE_MS = Number(process.env.PATIENCE_MS ?? 60_000);

/** Waits for a value that is true. */
export async function until(find) {
  const deadline = Date.now() + PATIENCE_MS;
  for (;;) {
    const found = await find();
    if (found) return found;
    assert.ok(Date.now() < deadline, `waited in vain for ${find}`);
    await sleep(30);
  }
}

export async function visit(name) {
  const downloads = join(folder, name);
  mkdirSync(downloads);
  const server = await serve(process.env.SITE);
  const browser = await launch(name, downloads);
  const page = await browser.newPage();
  page.setDefaultTimeout(PATIENCE_MS);
  const problems = [];
  const requests = [];
  page.on('pageerror', (error) => problems.push(String(error)));
  page.on('console', (message) => message.type() === 'error' && problems.push(message.text()));
  page.on('dialog', (dialog) => (problems.push('a dialog opened'), dialog.dismiss()));
  page.on('request', (request) => requests.push(request.url()));

  const text = (selector) => page.$eval(selector, (element) => element.textContent);
  const state = () => page.$eval('#status', (element) => element.dataset.state);
  const press = async (label, within = 'body') => {
    const find = (wanted, root) =>
      [...document.querySelectorAll(`${root} button`)].find(
        (button) => button.firstChild?.textContent === wanted && button.checkVisibility(),
      );
    await (await page.waitForFunction(find, {}, label, within)).asElement().click();
  };
  const download = async (id, file) => {
    await page.click(id);
    const path = join(downloads, file);
    const contents = await until(() => existsSync(path) && readFileSync(path, 'utf8'));
    rmSync(path);
    return contents;
  };

  /** Does something, and waits for the simulation that it starts. Gives how that ended. */
  const ending = async (action) => {
    await page.evaluate(() => delete document.getElementById('status')?.dataset.state);
    await action();
    await page.waitForSelector('#status:is([data-state=done], [data-state=failed])');
    return state();
  };
  const succeeds = async (action) =>
    assert.equal(await ending(action), 'done', await text('#status'));

  return {
    ...{
      browser,
      page,
      server,
      problems,
      requests,
      text,
      state,
      press,
      download,
      ending,
      succeeds,
    },
    result: async () => JSON.parse(await download('#save-result', 'result.json')),
    scenario: () => download('#save-scenario', 'scenario.yaml'),
    open: (fragment = '') =>
      succeeds(async () => {
        await page.goto('about:blank');
        await page.goto(server.address + fragment);
      }),
    start: (title, menu = 'Examples') =>
      succeeds(async () => {
        await press(menu);
        await press(title, 'dialog');
      }),
    async withControl(key) {
      await page.keyboard.down('Control');
      await page.keyboard.press(key);
      await page.keyboard.up('Control');
    },
    /** Types over what a field holds. */
    async type(selector, words) {
      await page.$eval(selector, (field) => (field.focus(), field.select()));
      await page.keyboard.type(`${words}\n`);
    },
    /** Drags files onto the page, given their texts by name. */
    drop: (files) =>
      page.evaluate((named) => {
        const dataTransfer = new DataTransfer();
        for (const [file, contents] of named) dataTransfer.items.add(new File([contents], file));
        for (const type of ['dragenter', 'dragover', 'drop']) {
          const event = new DragEvent(type, { dataTransfer, bubbles: true, cancelable: true });
          document.elementFromPoint(200, 400).dispatchEvent(event);
        }
      }, Object.entries(files)),
    /** The report's frame, once it is drawn. */
    async report(id = 'report') {
      await until(async () => (await page.$$(`#${id} iframe`)).length === 1);
      const frame = await until(async () => (await page.$(`#${id} iframe`)).contentFrame());
      await frame.waitForSelector('body[data-drawn-ms]');
      return frame;
    },
  };
}
