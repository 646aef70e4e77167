// What must hold for every page.
import assert from 'node:assert/strict';
import { statSync } from 'node:fs';
import { painted } from '../../tools/report/dev/browser.js';
import { checkFigures, pictures, read } from './reports.js';

async function checkWaterfall(page) {
  const rows = await page.$$eval('.waterfall tbody tr', (all) =>
    all.map((row) => [
      row.className,
      row.querySelector('data').textContent,
      Number(row.querySelector('data').value),
    ]),
  );
  let [shown, exact] = [1, 1];
  for (const [kind, text, value] of rows) {
    if (kind === 'loss') [shown, exact] = [shown + read(text).value, exact - value];
    else
      assert.ok(
        Math.abs(shown - read(text).value) + Math.abs(exact - value) < 1e-9,
        `the losses leave ${shown}, not ${text}`,
      );
  }
  return exact;
}

/** `figures` are paths in the JSON that the page must show, and `sections` its sections' ids. */
export async function checkPage({ page, json, file }, figures, sections) {
  const shown = await checkFigures(page, json);
  assert.deepEqual(
    figures.filter((path) => !shown.includes(path)),
    [],
  );
  const present = await page.$$eval('section', (all) => all.map((section) => section.id));
  assert.deepEqual(
    sections.split(' ').filter((id) => !present.includes(id)),
    [],
  );
  assert.ok(statSync(file).size < 3e6);

  const useful = await checkWaterfall(page);
  if (json.step?.mfu)
    assert.ok(
      Math.abs(useful - (json.mean_step ?? json.step).mfu * (json.run?.goodput.mean ?? 1)) < 1e-9,
    );

  const light = await pictures(page);
  await page.emulateMedia({ colorScheme: 'dark' });
  await painted(page);
  if (light) assert.notEqual(await pictures(page), light);
  await page.setViewportSize({ width: 360, height: 740 });
  await painted(page);
  assert.equal(await page.evaluate(() => document.documentElement.scrollWidth), 360);
}
