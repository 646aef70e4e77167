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

/** No two entries of a menu differ by less than a word that matters. */
async function checkMenus(page) {
  const menus = await page.$$eval('select, nav', (all) =>
    all.map((menu) => [...menu.children].map((one) => one.textContent.replace(/ (a|the) /, ' '))),
  );
  for (const entries of menus) assert.deepEqual(entries, [...new Set(entries)]);
}

/** No table scrolls sideways, and no figure overflows its cell. */
async function checkNothingIsCut(page) {
  await page.$$eval('details', (all) => all.forEach((one) => (one.open = true)));
  await painted(page);
  const cut = await page.$$eval('.scroll, tbody td, tbody td button, .tile', (all) =>
    all.filter((one) => one.scrollWidth > one.clientWidth + 1).map((one) => one.textContent),
  );
  assert.deepEqual(cut, []);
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

  await checkMenus(page);

  const light = await pictures(page);
  await page.emulateMedia({ colorScheme: 'dark' });
  await painted(page);
  if (light) assert.notEqual(await pictures(page), light);
  await page.setViewportSize({ width: 360, height: 740 });
  await painted(page);
  assert.equal(await page.evaluate(() => document.documentElement.scrollWidth), 360);
  await checkNothingIsCut(page);
}
