// Takes the pictures of the docs. A lesson's page comes from the command that the lesson shows.
// Arguments name the pictures to take. Without any, it takes all.
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { goodputsim, launch, open, painted } from './browser.js';
import { DOCS, readLessons } from './lessons.js';

const WIDTH = 1200;

/**
 * The first and last element in sight, and the places of the sliders.
 * @type {Record<string, {from: string, to: string, sliders?: number[]}>}
 */
const PICTURES = {
  report: { from: '.title', to: '#losses' },
  'report-service': { from: '.title', to: '#failures' },
  'report-fleet': { from: '.title', to: '#replay' },
  'lesson-ring-and-tree': { from: '.sliders', to: '#bandwidth', sliders: [10, 0] },
  'lesson-pipeline-bubble': { from: '.sliders', to: '#timeline', sliders: [7, 1] },
  'lesson-oversubscription': { from: '.sliders', to: '#fabric', sliders: [0, 1, 1] },
  'lesson-incast': { from: '.sliders', to: '#congestion', sliders: [2, 2] },
  'lesson-two-sites': { from: '.sliders', to: '#sites', sliders: [2, 0, 0] },
  'lesson-fleet-law': { from: '.sliders', to: '#trend', sliders: [6, 3] },
  'lesson-young-daly': { from: '.sliders', to: '#trend', sliders: [3, 2] },
  'lesson-queue': { from: '#throughput', to: '#throughput', sliders: [8] },
  'lesson-sharing': { from: '.title', to: '#node-time', sliders: [2, 0] },
  'lesson-three-policies': { from: '#replay', to: '#replay', sliders: [0.65] },
};

const pages = [
  { name: 'report', command: 'run llama3-405b-16k' },
  { name: 'report-service', command: 'run serve-crash' },
  { name: 'report-fleet', command: 'run shared-cluster' },
  ...readLessons().map(({ name, command }) => ({ name: `lesson-${name}`, command })),
].filter(({ name }) => process.argv.length <= 2 || process.argv.includes(name));
const folder = mkdtempSync(join(tmpdir(), 'goodputsim-'));
const browser = await launch();
for (const { name, command } of pages) {
  const { from, to, sliders = [] } = PICTURES[name];
  const file = join(folder, `${name}.html`);
  await goodputsim([...command.split(' '), '--report', file], folder);
  const viewport = { width: WIDTH, height: 3000 };
  const { page, problems } = await open(browser, file, { viewport });
  for (const [i, place] of sliders.entries())
    await page.getByRole('slider').nth(i).fill(`${place}`);
  await page.locator('h1').click();
  await painted(page);
  if (problems.length > 0) throw new Error(problems.join('\n'));
  const [first, last] = await Promise.all([from, to].map((one) => page.locator(one).boundingBox()));
  if (!first || !last) throw new Error(`${command} has no ${from} or no ${to}`);
  await page.screenshot({
    path: join(DOCS, 'images', `${name}.png`),
    clip: { x: 0, y: first.y - 10, width: WIDTH, height: last.y + last.height - first.y + 20 },
  });
  await page.close();
}
await browser.close();
rmSync(folder, { recursive: true });
