// The replay's controls, on a run that is worked out by hand.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { painted } from '../../tools/report/dev/browser.js';
import { withSite } from './mock_site.js';
import { pictures, save, withReport } from './reports.js';

// Saves end at 1,100 s and 2,200 s. The failure at 2,500 s loses 300 s, and training resumes from
// step 200 at 2,600 s. The next save ends at 3,700 s, so the failure at 4,000 s loses 300 s too.
// From step 300 at 4,100 s, 200 steps and one save end the run at 6,200 s.
save('two.csv', 'time,node,cause,duration\n2500 s,3,fan,1000 s\n4000 s,5,cable,1 d\n');
const SMALL = {
  cluster: { accelerator: 'h100-sxm', nodes: 8 },
  job: { step_time: '10 s', steps: 500 },
  checkpoint: { interval: '1000 s', write_time: '100 s' },
  recovery: { extends: 'instant', restart: '100 s', spare_nodes: 2 },
};
save('small.json', SMALL);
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

test('takes capital letters too, and offers no edits without a site', () =>
  withReport(REPLAY, async ({ page }) => {
    const replay = page.locator('#replay');
    await replay.press('L');
    await replay.press('Shift+L');
    assert.equal(await now(page), 4000);
    await replay.press('J');
    assert.equal(await now(page), 2500);
    await replay.press('K');
    assert.equal(await page.getByRole('button', { name: 'Pause' }).count(), 1);
    assert.equal(await page.locator('.replay-editor, .fails').count(), 0);
  }));

test('tells overlapping failures apart, and gives their outage one cost', () => {
  save('overlap.csv', 'time,node,duration\n2500 s,3,0\n2550 s,5,1 d\n');
  return withReport('replay small.json overlap.csv', async ({ page }) => {
    const outage = /cost 7\.50 min: 5\.00 min of lost work and 2\.50 min down, over 2 stops\.$/;
    await press(page, 'Next failure');
    const first = await page.locator('.caption').textContent();
    assert.match(first, /^00:41:40 Node 3 crashes.* loses 5\.00 min/);
    assert.doesNotMatch(first, /spare/);
    assert.match(first, outage);
    await press(page, 'Next failure');
    const second = await page.locator('.caption').textContent();
    assert.match(second, /since 00:41:40: Node 5 crashes.* A spare replaces node 5\./);
    assert.match(second, outage);
  });
});

/** The red squares of the first map, as its pixels show them, and those drawn below it. */
function redSquares(page) {
  return page.$eval('.racer', (racer) => {
    const canvas = racer.querySelector('canvas');
    const { width, height } = canvas;
    const copy = new OffscreenCanvas(width, height).getContext('2d');
    copy.drawImage(canvas, 0, 0);
    const pixels = new Uint32Array(copy.getImageData(0, 0, width, height).data.buffer);
    const red = (at) => pixels[at] === 0xff005ed5;
    const clear = (at) => !pixels[at];
    let corners = 0;
    for (let at = 0; at < pixels.length; at++) {
      if (red(at) && (at % width === 0 || clear(at - 1)) && clear(at - width)) corners++;
    }
    return corners + racer.querySelectorAll('.workshop .swatch').length;
  });
}

test('draws one red square for each node in repair, however long the job waits', () =>
  withReport('replay trace-policies --set recovery.spare_nodes=2', async ({ page, json }) => {
    // The rings of recent failures would cover squares.
    await page.getByLabel('Speed').selectOption({ index: 0 });
    let most = 0;
    for (let i = 1; i <= 30; i++) {
      await page.getByRole('slider').fill(String(i / 30));
      const inRepair = Number((await counts(page, 'In repair'))[0]);
      assert.equal(await redSquares(page), inRepair, `at ${await now(page)} s`);
      assert.equal((await counts(page, 'Spares'))[0], String(Math.max(2 - inRepair, 0)));
      most = Math.max(most, inRepair);
    }
    assert.ok(most > 10, `at most ${most} were in repair`);
    assert.equal((await counts(page, 'Stops'))[0], String(json.run.interruptions.mean));
  }));

const SCREENS = [
  { width: 1280, height: 800 },
  { width: 880, height: 700 },
  { width: 390, height: 844 },
  { width: 360, height: 640 },
];

for (const [command, captions, stops] of [
  ['replay lesson-policies', '.caption', 36],
  ['run shared-cluster --replications 1', '[data-roster=latest]', 6],
]) {
  test(`${command} has its controls and its captions on one screen`, () =>
    withReport(command, async ({ page }) => {
      for (const screen of SCREENS) {
        await page.setViewportSize(screen);
        await painted(page);
        await page.getByRole('slider', { name: 'Time in the run' }).press('Home');
        const bottom = await page.$eval(
          '#replay',
          (replay, [selector, times]) => {
            let lowest = 0;
            for (let i = 0; i < times; i++) {
              replay.dispatchEvent(new KeyboardEvent('keydown', { key: 'L' }));
              replay.querySelector('header + *').scrollIntoView();
              const { top } = replay.querySelector('.deck').getBoundingClientRect();
              for (const caption of replay.querySelectorAll(selector))
                lowest = Math.max(lowest, caption.getBoundingClientRect().bottom - top);
            }
            return lowest;
          },
          [captions, stops],
        );
        assert.ok(bottom > 0 && bottom <= screen.height, `${bottom} px at ${screen.width}`);
        assert.equal(await page.evaluate(() => document.documentElement.scrollWidth), screen.width);
      }
    }));
}

test('in the site, a click fails a node at this moment, and it can be taken back', () =>
  withSite('run', SMALL, async ({ frame, scenario, after }) => {
    // Nothing fails yet, and the run takes 5,400 s.
    await frame.getByRole('slider', { name: 'Time in the run' }).fill('0.5');
    await frame.getByLabel('Repair takes').selectOption('1 h');
    // Eight nodes lie in a row, 40 px apart, below their switches.
    const position = { x: 3 * 40 + 20, y: 40 };
    const { run } = await after(frame.locator('.racer .fails').click({ position }));
    assert.deepEqual(scenario.failures.incidents, [{ at: '45 min', node: 3, repair: '1 h' }]);
    assert.equal(run.wall_time_s.mean, 5400 + 500 + 100);
    assert.equal(await now(frame), 2700);
    assert.match(await frame.locator('.caption').textContent(), /Node 3 crashes.*loses 8\.33 min/);

    const back = await after(press(frame, 'Take back node 3 at 00:45:00'));
    assert.equal(back.run.wall_time_s.mean, 5400);
    assert.equal(await now(frame), 2700);
  }));

test('in the site, a switch fails by a click, and a node by the keyboard', () =>
  withSite('run', SMALL, async ({ frame, scenario, after }) => {
    await frame.getByRole('slider', { name: 'Time in the run' }).fill('0.5');
    await frame.getByLabel('Node', { exact: true }).fill('8');
    await frame.getByLabel('Node', { exact: true }).press('Enter');
    assert.equal(await frame.locator('.incidents li').count(), 0);
    await frame.getByLabel('Node', { exact: true }).fill('6');
    await after(frame.getByLabel('Node', { exact: true }).press('Enter'));
    assert.equal(await frame.locator(':focus').inputValue(), '6');
    await after(frame.locator('.racer .fails').click({ position: { x: 5, y: 5 } }));
    assert.deepEqual(
      scenario.failures.incidents.map((one) => one.switch ?? one.node),
      [6, 'leaf0'],
    );
    assert.deepEqual(await counts(frame, 'In repair'), ['8']);
  }));

test('in the site, another policy meets the same failures', () => {
  const failures = { incidents: [{ at: '2500 s', node: 3, repair: '1 h' }] };
  return withSite('run', { ...SMALL, failures }, async ({ frame, scenario, after }) => {
    const choose = (label, option) => {
      const list = frame.getByLabel(label);
      return after(list.focus().then(() => list.selectOption(option)));
    };
    await press(frame, 'Next failure');
    // The one save by then ends at 1,900 s.
    assert.equal((await choose('Checkpoint interval', '30 min')).run.breakdown_s.lost_work, 600);
    assert.equal(await now(frame), 2500);
    assert.equal(await frame.locator(':focus').getAttribute('aria-label'), 'Checkpoint interval');
    assert.equal((await choose('Checkpoint mode', 'async')).run.tiers[0].write_s, 100);
    assert.equal((await choose('Checkpoint mode', 'blocking')).run.tiers[0].stall_s, 100);
    assert.deepEqual(scenario.failures, failures);
  });
});

test('in the site, a click fails a node of a shared cluster', () => {
  const { cluster } = SMALL;
  const recovery = { extends: 'instant', spare_nodes: 0 };
  const jobs = [{ nodes: 8, runtime: '10 h' }];
  return withSite('run', { cluster, jobs, recovery }, async ({ frame, after }) => {
    // The replay opens halfway. The job loses 5 h, and waits 1 h for its node.
    const { fleet } = await after(frame.locator('.fails').click({ position: { x: 10, y: 10 } }));
    assert.equal(fleet.makespan_s, 16 * 3600);
    assert.equal(await now(frame), 5 * 3600);
    assert.match(
      await frame.locator('[data-roster=latest]').innerText(),
      /Fault on node0: incident/,
    );
    const { scenario } = await after(press(frame, 'Fail switch'));
    assert.equal(scenario.failures.incidents[1].switch, 'leaf0');
    assert.match(await frame.locator('[data-roster=latest]').innerText(), /Fault on node\[0-7\]/);
  });
});
