// Every kind of page, in headless Chromium. Run by .ci/checks/browser.
import assert from 'node:assert/strict';
import { statSync } from 'node:fs';
import { test } from 'node:test';
import { painted } from '../../tools/report/dev/browser.js';
import { readLessons } from '../../tools/report/dev/lessons.js';
import { checkFigures, pictures, read, withReport } from './reports.js';

const RUN_FIGURES = ['step.time_s', 'run.wall_time_s.mean', 'run.goodput.mean', 'cost.dollars'];
const RUN_SECTIONS =
  'losses timeline fabric memory fleet-law checkpoints finish replay causes cost scenario';

// A command, some of the figures that its page must show, and its sections.
const PAGES = [
  [
    'run llama3-405b-16k',
    [...RUN_FIGURES, 'run.wall_time_s.p95', 'step.fleet_law.sync_s', 'memory.peak_bytes'],
    RUN_SECTIONS,
  ],
  [
    'run synthetic-pipeline',
    ['step.bubble_fraction'],
    'losses timeline fabric fleet-law cost scenario',
  ],
  [
    'run lesson-young-daly',
    [...RUN_FIGURES, 'run.daly.interval_s'],
    'losses checkpoints finish replay causes cost scenario',
  ],
  ['run lesson-young-daly --set job.steps=null --set job.duration=5d', RUN_FIGURES, 'spread'],
  [
    'run llama3-8b-one-node --set job.micro_batch=8 --levers',
    ['memory.peak_bytes', 'levers.0.saved_s'],
    'memory levers',
  ],
  [
    'replay lesson-policies',
    [...RUN_FIGURES, 'run.policies.1.run.goodput.mean'],
    'replay policies causes',
  ],
  [
    'collective lesson-ring-tree --op all_reduce --size 1KiB..16GiB',
    ['crossover_bytes', 'points.3.time_s'],
    'bandwidth time sizes',
  ],
  [
    'collective synthetic-pipeline --op all_to_all --size 0 --ranks 1',
    ['points.0.time_s'],
    'sizes',
  ],
  [
    'sweep lesson-bubble --vary job.microbatches=1,4,16 --vary job.schedule=gpipe,zero_bubble',
    ['rows.5.summary.time_s'],
    'trend timeline points',
  ],
  [
    'sweep synthetic-pipeline --vary cluster.nodes=4,8,16 --vary job.parallelism.pipeline=4,512',
    ['rows.0.summary.dollars'],
    'trend pareto-front',
  ],
  [
    'plan llama3-8b-one-node',
    ['candidates.0.summary.time_s', 'candidates.1.summary.mfu'],
    'leaders losses',
  ],
  ['compare llama3-8b-one-node llama3-70b-fsdp', ['designs.1.summary.time_s'], 'time design-2'],
  ['validate', ['checks.0.simulated', 'accuracy.0.slices.0.median_error'], 'closed-forms'],
];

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

for (const [command, figures, sections] of PAGES) {
  test(command, () =>
    withReport(command, async ({ page, json, file }) => {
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
        assert.ok(Math.abs(useful - json.step.mfu * (json.run?.goodput.mean ?? 1)) < 1e-9);

      const light = await pictures(page);
      await page.emulateMedia({ colorScheme: 'dark' });
      await painted(page);
      if (light) assert.notEqual(await pictures(page), light);
      await page.setViewportSize({ width: 360, height: 740 });
      await painted(page);
      assert.equal(await page.evaluate(() => document.documentElement.scrollWidth), 360);
    }),
  );
}

for (const { name, command, figures } of readLessons()) {
  test(`the page of the lesson ${name} has a slider, and the figures of the answer`, () =>
    withReport(command, async ({ page, json }) => {
      await checkFigures(page, json);
      await page.getByRole('slider').first().press('End');
      // The bubble is the one figure that is plotted only on request.
      if (name === 'pipeline-bubble')
        await page.getByRole('combobox', { name: 'Figure' }).selectOption('Pipeline bubble');
      const text = await page.locator('main').innerText();
      assert.ok(figures.length > 0);
      assert.deepEqual(
        figures.filter((figure) => !text.includes(figure)),
        [],
      );
    }));
}
