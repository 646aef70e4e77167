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
    // Another moment is now under the pointer.
    await after('+');
    assert.ok(await page.locator('.tooltip').isHidden());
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

test("a sweep's page stays in place while its sliders move", () =>
  withReport(
    // The points differ in their warnings and their cards, and the last is impossible.
    'sweep synthetic-pipeline --vary job.parallelism.pipeline=1,4,512 --vary conditions.jitter=0,5%',
    async ({ page }) => {
      const slider = page.getByRole('slider').first();
      const topOf = async (selector) => (await page.locator(selector).boundingBox()).y;
      for (const selector of ['.sliders', '#trend', '#pareto-front']) {
        await slider.press('Home');
        if (selector !== '.sliders')
          await page.locator(selector).evaluate((one) => one.scrollIntoView());
        const before = await topOf(selector);
        const { x, y, width } = await slider.boundingBox();
        for (const move of [
          () => page.mouse.click(x + width / 2, y + 10),
          () => page.keyboard.press('End'),
          () => page.keyboard.press('Home'),
          () => page.keyboard.press('Tab'),
        ]) {
          await move();
          await painted(page);
          assert.ok(Math.abs((await topOf(selector)) - before) <= 1, `${selector} after ${move}`);
        }
      }
    },
  ));

test('the finish date counts from the time of the start', async () => {
  // 36 hours in which nothing fails.
  const run =
    'run lesson-young-daly --set failures=null --set checkpoint=null --set job.steps=12960';
  const finish = (page) => page.locator('.tile', { hasText: 'Finishes in' }).innerText();
  await withReport(`${run} --set job.start_date=2027-03-01T18:00`, async ({ page }) =>
    assert.match(await finish(page), /3 Mar 2027, if begun on 1 Mar 2027/),
  );
  await withReport(
    run,
    async ({ page }) => {
      // It is 18:00 in Tokyo, and 09:00 in UTC.
      await page.clock.setFixedTime('2027-03-01T09:00Z');
      await page.reload();
      assert.match(await finish(page), /3 Mar 2027, if begun now/);
    },
    { timezoneId: 'Asia/Tokyo' },
  );
  await withReport('replay lesson-policies --set job.start_date=2031-05-06', async ({ page }) =>
    assert.match(await finish(page), /20 May 2031, if begun on 6 May 2031/),
  );
  await withReport('run lesson-young-daly --set job.start_date=2027-03-01', async ({ page }) => {
    for (const [date, text] of [
      ['275760-09-13', /a day after 9999/],
      ['1970-01-01', /Feb 1970, if begun on 1 Jan 1970/],
      ['', /if begun on 1 Mar 2027/],
    ]) {
      await page.getByLabel('If it starts on').fill(date);
      assert.match(await finish(page), text);
    }
  });
});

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
    question: odd('question'),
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
    ['run odd.json', 'name description question accelerator policy cause'],
    ['replay odd.json', 'name question policy cause'],
    ['collective odd.json --op all_reduce --size 1MB', 'name description question'],
    ['sweep odd.json --vary seed=1,2', 'name description question'],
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
