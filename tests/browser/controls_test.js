// The controls of the pages, used from the keyboard, and text from users' files.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { painted } from '../../tools/report/dev/browser.js';
import { checkFigures, pictures, save, withReport } from './reports.js';

test('Tab reaches every control of a run, and Enter presses it', () =>
  withReport(
    'run synthetic-pipeline --set job.steps=1M --set failures=llama3 --set checkpoint.write_time=1min',
    async ({ page }) => {
      const controls = await page.$$eval(
        'a, button, input, select, summary, [tabindex="0"]',
        (all) => {
          const shown = all.filter((one) => one.checkVisibility());
          for (const one of shown) one.addEventListener('focus', () => (one.dataset.reached = ''));
          return shown.length;
        },
      );
      assert.ok(controls > 25);
      // A date has four stops.
      for (let i = 0; i < controls + 3; i++) await page.keyboard.press('Tab');
      assert.equal(await page.locator('[data-reached]').count(), controls);

      await page.getByRole('button', { name: 'Light / dark' }).press('Enter');
      assert.equal(await page.getAttribute('html', 'data-theme'), 'dark');
      await page.locator('#checkpoints .surface').press('ArrowRight');
      assert.match(await page.locator('.tooltip').textContent(), /^Every .*Simulated: /);
      await page.locator('#fabric .surface').press('ArrowDown');
      assert.match(await page.locator('.tooltip').textContent(), /The busiest of about/);
    },
  ));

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
  // `compare` names a design after its file.
  const other = odd('other').replaceAll('/', '');
  save(`${other}.json`, scenario);
  save('odd.csv', `time,node,cause\n1000 s,1,"${odd('cause').replaceAll('"', '""')}"\n`);
  const commands = [
    ['run odd.json', 'name description accelerator policy cause'],
    ['replay odd.json', 'name policy cause'],
    ['collective odd.json --op all_reduce --size 1MB', 'name description'],
    ['sweep odd.json --vary seed=1,2', 'name description'],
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
  await withReport(['compare', 'odd.json', `${other}.json`], async ({ page }) => {
    assert.ok((await page.locator('.tiles').innerText()).includes(other));
    assert.equal(await page.locator('img').count(), 0);
  });
});
