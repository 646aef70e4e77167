// Takes the pictures of the docs. A lesson's page comes from the command that the lesson shows.
// Usage: node screenshots.js DOCS_FOLDER
import { mkdtempSync, readFileSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { goodputsim, launch, open, painted } from './browser.js';

const docs = process.argv[2];

/** @param {string} lesson */
function commandOf(lesson) {
  const text = readFileSync(join(docs, 'lessons', `${lesson}.md`), 'utf8');
  return text.split('```sh\ngoodputsim ')[1].split('```')[0].replaceAll('\\\n', '');
}

/**
 * The first and last element in sight, and the keys to press on which element beforehand.
 * @type {{lesson?: string, from: string, to: string, keys?: [string, string][]}[]}
 */
const PICTURES = [
  { from: '.title', to: '#losses' },
  { lesson: 'ring-and-tree', from: '.verdict', to: '#bandwidth' },
  { lesson: 'pipeline-bubble', from: '.sliders', to: '#timeline' },
  { lesson: 'oversubscription', from: '.sliders', to: '#fabric' },
  { lesson: 'fleet-law', from: '.sliders', to: '#trend' },
  { lesson: 'young-daly', from: '.sliders', to: '#trend' },
  { lesson: 'three-policies', from: '#replay', to: '#replay' },
];

const folder = mkdtempSync(join(tmpdir(), 'goodputsim-'));
const browser = await launch();
for (const { lesson, from, to, keys = [] } of PICTURES) {
  const command = lesson ? commandOf(lesson) : 'run llama3-405b-16k --report report.html';
  const words = command.trim().split(/\s+/);
  goodputsim(words, folder);
  const file = join(folder, words[words.indexOf('--report') + 1]);
  const width = 1100;
  const { page, problems } = await open(browser, file, { viewport: { width, height: 3000 } });
  if (problems.length > 0) throw new Error(problems.join('\n'));
  for (const [selector, key] of keys) await page.locator(selector).first().press(key);
  await page.locator('h1').click();
  await painted(page);
  const [first, last] = await Promise.all([from, to].map((one) => page.locator(one).boundingBox()));
  if (!first || !last) throw new Error(`${command} has no ${from} or no ${to}`);
  await page.screenshot({
    path: join(docs, 'images', lesson ? `lesson-${lesson}.png` : 'report.png'),
    clip: { x: 0, y: first.y - 12, width, height: last.y + last.height - first.y + 24 },
  });
  await page.close();
}
await browser.close();
rmSync(folder, { recursive: true });
