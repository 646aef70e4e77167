// The replay's controls, on a run that is worked out by hand.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { pictures, save, withReport } from './reports.js';

// Saves end at 1,100 s and 2,200 s. The failure at 2,500 s loses 300 s, and training resumes from
// step 200 at 2,600 s. The next save ends at 3,700 s, so the failure at 4,000 s loses 300 s too.
// From step 300 at 4,100 s, 200 steps and one save end the run at 6,200 s.
save('two.csv', 'time,node,cause,duration\n2500 s,3,fan,1000 s\n4000 s,5,cable,1 d\n');
save('small.json', {
  cluster: { accelerator: 'h100-sxm', nodes: 8 },
  job: { step_time: '10 s', steps: 500 },
  checkpoint: { interval: '1000 s', write_time: '100 s' },
  recovery: { extends: 'instant', restart: '100 s', spare_nodes: 2 },
});
const REPLAY = 'replay small.json two.csv';

const now = async (page) => Number(await page.getByRole('timer').getAttribute('data-seconds'));
const counts = (page, name) => page.locator(`[data-count="${name}"]`).allTextContents();
const press = (page, name) => page.getByRole('button', { name, exact: true }).click();

test('jumps to each failure, and says what it cost', () =>
  withReport(REPLAY, async ({ page }) => {
    const healthy = await pictures(page, '.racer canvas');
    await press(page, 'Next failure');
    assert.equal(await now(page), 2500);
    assert.deepEqual(await counts(page, 'Step'), ['200']);
    assert.deepEqual(await counts(page, 'Spares'), ['1']);
    assert.match(await page.locator('.caption').textContent(), /Node 3.*fan.*5\.00 min.*6\.67 min/);
    assert.notEqual(await pictures(page, '.racer canvas'), healthy);
    await page.keyboard.press('l');
    assert.equal(await now(page), 4000);
    assert.deepEqual(await counts(page, 'Step'), ['300']);
    assert.deepEqual(await counts(page, 'In repair'), ['1']);
    assert.deepEqual(await counts(page, 'Repaired'), ['1']);
    await press(page, 'Previous failure');
    assert.deepEqual(await counts(page, 'Stops'), ['1']);
    await page.getByRole('slider').press('Home');
    assert.equal(await pictures(page, '.racer canvas'), healthy);
  }));

test('scrubs to any moment, and ends on the figures of the result', () =>
  withReport(REPLAY, async ({ page, json }) => {
    await page.getByRole('slider').fill('0.5');
    assert.equal(await now(page), 3100);
    assert.deepEqual(await counts(page, 'Step'), ['250']);
    await page.getByRole('slider').fill('0.36');
    assert.match(await page.locator('.caption').textContent(), /^00:36:40 Step 200 is saved/);
    await page.getByRole('slider').press('End');
    assert.equal(await now(page), 6200);
    assert.equal(json.run.wall_time_s.mean, 6200);
    assert.deepEqual(await counts(page, 'Goodput'), ['80.6%']);
    assert.equal(await page.locator('.state').textContent(), 'Finished');
  }));

test('plays at the chosen speed, and pauses', () =>
  withReport(REPLAY, async ({ page }) => {
    await page.clock.install({ time: 0 });
    await page.clock.pauseAt(60_000);
    const playForASecond = async (speed) => {
      const before = await now(page);
      await page.getByLabel('Speed').selectOption(speed);
      await press(page, 'Play');
      await page.clock.runFor(1000);
      await press(page, 'Pause');
      await page.clock.runFor(1000);
      return (await now(page)) - before;
    };
    assert.ok(Math.abs((await playForASecond('60 s a second')) / 60 - 1) < 0.05);
    assert.ok(Math.abs((await playForASecond('20 min a second')) / 1200 - 1) < 0.05);
  }));

test('races policies on the same trace', () =>
  withReport(`${REPLAY} --policy never`, async ({ page }) => {
    await press(page, 'Next failure');
    assert.deepEqual(await counts(page, 'Step'), ['200', '0']);
    await page.getByRole('slider').press('End');
    assert.equal(await now(page), 4100 + 5000);
    assert.deepEqual(await counts(page, 'Step'), ['500', '500']);
  }));

test('gives each part of the time its label, its colour and its share', () =>
  withReport(`${REPLAY} --policy never`, async ({ page }) => {
    const losses = await page
      .locator('tr.loss')
      .evaluateAll((rows) =>
        rows.map((row) => [
          row.querySelector('th').textContent,
          row.querySelector('.track div').style.getPropertyValue('--tint'),
          Math.round(6200 * Number(row.querySelector('data').value)),
        ]),
      );
    assert.deepEqual(losses, [
      ['Checkpoint stalls', 'var(--green)', 400],
      ['Lost work', 'var(--red)', 600],
      ['Restart', 'var(--red)', 200],
    ]);
    assert.equal(
      await page.locator('#policies .stack').first().getAttribute('aria-label'),
      'Checkpoints 6.67 min, Lost work 10.0 min, Recovery 3.33 min',
    );
  }));

test('colours the parts of a step by their families', () =>
  withReport('run llama3-405b-16k --replications 2', async ({ page }) => {
    const tint = (label) =>
      page
        .locator('tr.loss', { hasText: label })
        .locator('.track div')
        .evaluate((bar) => bar.style.getPropertyValue('--tint'));
    assert.equal(await tint('Pipeline bubble'), 'var(--purple)');
    assert.equal(await tint('Exposed data traffic'), 'var(--orange)');
  }));
