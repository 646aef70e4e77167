// Every kind of page, in headless Chromium. Run by .ci/checks/browser.
import assert from 'node:assert/strict';
import { statSync } from 'node:fs';
import { test } from 'node:test';
import { painted } from '../../tools/report/dev/browser.js';
import { checkFigures, pictures, read, save, withReport } from './reports.js';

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
  ['run llama3-8b-one-node --set job.micro_batch=8', ['memory.peak_bytes'], 'memory'],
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
  [
    'compare llama3-8b-one-node llama3-70b-fsdp',
    ['designs.1.summary.step_time_s'],
    'time design-2',
  ],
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

test('the timeline zooms and pans from the keyboard', () =>
  withReport('run synthetic-pipeline --set job.synthetic.gradient=0', async ({ page }) => {
    const after = async (key) => {
      await page.locator('#timeline .surface').press(key);
      return page.locator('#timeline output').textContent();
    };
    const whole = await pictures(page, '#timeline canvas');
    assert.equal(await after('+'), '165 ms from 82.5 ms');
    assert.notEqual(await pictures(page, '#timeline canvas'), whole);
    assert.equal(await after('ArrowLeft'), '165 ms from 49.5 ms');
    assert.equal(await after('0'), 'All 330 ms');
    assert.equal(await pictures(page, '#timeline canvas'), whole);
    await page.locator('#timeline .surface').hover({ position: { x: 66, y: 20 } });
    assert.match(await page.locator('.tooltip').textContent(), /Forward, microbatch 0: 10.0 ms/);
  }));

test("a sweep's sliders choose the point", () =>
  withReport('sweep lesson-bubble --vary job.microbatches=1,3,9', async ({ page, json }) => {
    const slider = page.getByRole('slider', { name: 'job.microbatches' });
    const seen = new Set();
    // The bubble of four stages is 3 / (m + 3).
    for (const [key, bubble] of [
      ['Home', '75.0%'],
      ['ArrowRight', '50.0%'],
      ['ArrowRight', '25.0%'],
    ]) {
      await slider.press(key);
      await painted(page);
      assert.equal(await page.locator('#timeline header data').textContent(), bubble);
      await checkFigures(page, json);
      seen.add(await pictures(page, '#timeline canvas'));
    }
    assert.equal(seen.size, 3);
  }));

test("a collective's slider chooses the size", () =>
  withReport('collective lesson-ring-tree --op all_reduce --size 1GB,1kB', async ({ page }) => {
    const shown = () => page.locator('.tile data').first().getAttribute('data-path');
    assert.equal(await shown(), 'points.0.time_s');
    await page.getByRole('slider').press('Home');
    assert.equal(await shown(), 'points.1.time_s');
  }));

test("users' names and causes appear as text", async () => {
  const odd = (what) =>
    `${what} </script><!-- <img src=x onerror=alert(1)> &amp; "'\\ {{data}} $& é漢`;
  const scenario = {
    name: odd('name'),
    description: odd('description'),
    cluster: { accelerator: { extends: 'h100-sxm', name: odd('accelerator') }, nodes: 4 },
    job: { synthetic: { forward: '1 s', backward: '2 s' }, microbatches: 1, steps: 2000 },
    failures: { trace: 'odd.csv' },
    checkpoint: { name: odd('tier'), interval: '10 min', write_time: '10 s' },
    policies: [{ name: odd('policy'), checkpoint: { interval: '5 min', write_time: '10 s' } }],
  };
  save('odd.json', scenario);
  save('other.json', { ...scenario, name: odd('other') });
  save('odd.csv', `time,node,cause\n1000 s,1,"${odd('cause').replaceAll('"', '""')}"\n`);
  const commands = [
    ['run odd.json', 'name description accelerator policy cause'],
    ['replay odd.json', 'name policy cause'],
    ['collective odd.json --op all_reduce --size 1MB', 'name description'],
    ['sweep odd.json --vary seed=1,2', 'name description'],
    ['compare odd.json other.json', 'name other'],
  ];
  for (const [command, names] of commands) {
    await withReport(command, async ({ page }) => {
      const text = await page.locator('main').innerText();
      for (const what of names.split(' '))
        assert.ok(text.includes(odd(what)), `${command}: ${what}`);
      if (command.startsWith('replay')) {
        await page.getByRole('button', { name: 'Next failure' }).click();
        assert.ok((await page.locator('.caption').first().innerText()).includes(odd('cause')));
      }
      assert.equal(await page.locator('img').count(), 0);
    });
  }
});
