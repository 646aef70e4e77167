// Writes reports with the real program, and reads the figures off a page as a person would.
import assert from 'node:assert/strict';
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { after } from 'node:test';
import { goodputsim, launch, open } from '../../tools/report/dev/browser.js';

const folder = mkdtempSync(join(tmpdir(), 'goodputsim-'));
const browser = await launch();
after(async () => {
  await browser.close();
  rmSync(folder, { recursive: true });
});

export function save(name, contents) {
  writeFileSync(
    join(folder, name),
    typeof contents === 'string' ? contents : JSON.stringify(contents),
  );
}

let reports = 0;

/** Runs a command with --report and --json, and checks the page after `use` has had it. */
export async function withReport(command, use, options) {
  const file = join(folder, `${reports++}.html`);
  const words = Array.isArray(command) ? command : command.split(' ');
  const json = JSON.parse(await goodputsim([...words, '--json', '--report', file], folder));
  const { page, problems } = await open(browser, file, options);
  try {
    assert.deepEqual(problems, []);
    await use({ page, json, file });
    assert.deepEqual(problems, []);
    const text = await page.locator('main').textContent();
    assert.doesNotMatch(text, /\bNaN|undefined|Infinity|\[object|\$[\d.]+e-/);
  } finally {
    await page.close();
  }
}

/** What the terminal shows of the command, as one line. */
export async function terminal(command) {
  return (await goodputsim(command.split(' '), folder)).replace(/\s+/g, ' ');
}

const UNITS = {
  '': 1,
  '%': 0.01,
  ns: 1e-9,
  µs: 1e-6,
  ms: 1e-3,
  s: 1,
  min: 60,
  h: 3600,
  days: 86400,
  years: 365 * 86400,
  J: 1,
  g: 1e-3,
  kg: 1,
  t: 1e3,
};
['', 'k', 'M', 'G', 'T', 'P'].forEach((prefix, power) => {
  for (const unit of ['B', 'B/s', 'W']) UNITS[prefix + unit] = 1000 ** power;
  UNITS[`${prefix}Wh`] = 3600 * 1000 ** power;
  UNITS[`${prefix.toUpperCase()}iB`] = 1024 ** power;
});
const COUNTS = { k: 1e3, M: 1e6, B: 1e9, T: 1e12 };

/** "−1,234.5 ms" as a number in SI units, and half of its last digit. */
export function read(text) {
  const [, sign, digits, decimals = '', exponent = 0, space, unit] =
    /^([−+-]?)\$?([\d,]+)(?:\.(\d+))?(?:e([+-]\d+))?( ?)(.*)$/.exec(text);
  const size = ((space ? undefined : COUNTS[unit]) ?? UNITS[unit]) * 10 ** Number(exponent);
  const value = Number(`${digits.replaceAll(',', '')}.${decimals}`) * size;
  return {
    value: sign && sign !== '+' ? -value : value,
    slack: 0.5001 * size * 10 ** -decimals.length,
  };
}

/** Checks each figure on the page against the JSON, and returns their paths. */
export async function checkFigures(page, json) {
  const figures = await page.$$eval('data[data-path]', (all) =>
    all.map((one) => [one.dataset.path, one.value, one.textContent]),
  );
  for (const [path, exact, text] of figures) {
    const expected = path.split('.').reduce((node, key) => node[key], json);
    assert.equal(Number(exact), expected + 0, path);
    const { value, slack } = read(text);
    const owner = path
      .split('.')
      .slice(0, -1)
      .reduce((node, key) => node[key], json);
    const perMillion = path.endsWith('_per_work') && owner.work_unit === 'token';
    assert.ok(
      Math.abs(value - expected * (perMillion ? 1e6 : 1)) <= slack,
      `${path} is ${expected}, and shown as ${text}`,
    );
  }
  return figures.map(([path]) => path);
}

/** What each canvas shows, as text that changes with it. Fails on a blank one. */
export async function pictures(page, selector = 'canvas') {
  const all = await page.$$eval(selector, (canvases) =>
    canvases.map((canvas) => {
      // Reading from the page's own canvas would make Chromium write to the console.
      const copy = new OffscreenCanvas(canvas.width, canvas.height).getContext('2d');
      copy.drawImage(canvas, 0, 0);
      const pixels = new Uint32Array(
        copy.getImageData(0, 0, canvas.width, canvas.height).data.buffer,
      );
      let hash = 0;
      for (let i = 0; i < pixels.length; i++) hash = (Math.imul(hash, 31) + pixels[i]) | 0;
      return { painted: pixels.some(Boolean), hash };
    }),
  );
  assert.ok(
    all.every(({ painted }) => painted),
    'a canvas is blank',
  );
  return all.map(({ hash }) => hash).join();
}
