// A stand-in for the site: it shows a report in a sandboxed frame, and runs the real program again
// on the edits that the report asks for.
import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { dirname } from 'node:path';
import { goodputsim, painted } from '../../tools/report/dev/browser.js';
import { save, withReport } from './reports.js';

function apply(scenario, { path, value }) {
  const parent = path.slice(0, -1).reduce((node, key) => (node[key] ??= {}), scenario);
  parent[path.at(-1)] = value;
}

/**
 * `use` gets the frame, the scenario as edited, `after`, which waits out an action's rerun, and
 * `next`, which shows the report of another command.
 */
export function withSite(command, given, use, viewport = { width: 880, height: 700 }) {
  const scenario = structuredClone(given);
  save('live.json', scenario);
  return withReport(`${command} live.json`, async ({ page: first, file }) => {
    const page = await first.context().browser().newPage({ viewport, offline: true });
    const problems = [];
    page.on('pageerror', (error) => problems.push(error.stack));
    await page.setContent('<body style="margin: 0">');
    await page.evaluate(() => {
      window.site = { kept: {} };
      addEventListener('message', ({ data: { keep, ...rest } }) => {
        Object.assign(window.site.kept, keep);
        Object.assign(window.site, rest);
      });
    });
    const show = async () => {
      await page.evaluate(
        (html) => {
          const { kept } = window.site;
          window.site = { kept };
          const frame = document.createElement('iframe');
          frame.name = `goodputsim:${JSON.stringify({ dark: false, editable: true, kept })}`;
          frame.sandbox = 'allow-scripts';
          frame.style = 'display: block; border: 0; width: 100%; height: 100vh';
          frame.srcdoc = html;
          document.body.replaceChildren(frame);
        },
        readFileSync(file, 'utf8'),
      );
      await page.waitForFunction(() => window.site.drawn);
      await painted(page.frames()[1]);
    };
    const after = async (action) => {
      await action;
      const edits = await (await page.waitForFunction(() => window.site.edits)).jsonValue();
      for (const edit of edits) apply(scenario, edit);
      save('live.json', scenario);
      const words = [command, 'live.json', '--json', '--report', file];
      const result = JSON.parse(await goodputsim(words, dirname(file)));
      await show();
      return result;
    };
    const next = async (other) => {
      // Messages arrive in order, so once this one has, all that the report kept is here.
      await page.frames()[1].evaluate(() => parent.postMessage({ heard: true }, '*'));
      await page.waitForFunction(() => window.site.heard);
      await goodputsim([...other.split(' '), 'live.json', '--report', file], dirname(file));
      await show();
    };
    try {
      await show();
      await use({ page, frame: page.frameLocator('iframe'), scenario, after, next });
      assert.deepEqual(problems, []);
    } finally {
      await page.close();
    }
  });
}
