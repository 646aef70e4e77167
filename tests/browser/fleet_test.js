// The pages of a shared cluster. Its jobs and faults are synthetic, and worked out by hand.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { painted } from '../../tools/report/dev/browser.js';
import { checkPage } from './check_page.js';
import { pictures, save, withReport } from './reports.js';

const HOUR = 3600;
const HOSTILE = '<img src=x onerror=alert(1)>';

// The low job loses 2 h to the urgent one, starts over at 3 h, and loses 1 h more to the fault.
// Node 1 is away from 4 h to 6 h, so the job runs from 6 h to 16 h.
save('faults.csv', 'time_s,node,duration_s\n14400,1,7200\n');
save('four.json', {
  cluster: { accelerator: 'h100-sxm', nodes: 4 },
  jobs: [
    { name: 'low', nodes: 4, runtime: '10 h', group: 'red' },
    { name: HOSTILE, nodes: 2, runtime: '1 h', submit: '2 h', priority: 1, group: HOSTILE },
    { name: 'left', accelerators: 2, runtime: '2 h', submit: '16 h' },
    { name: 'right', accelerators: 3, runtime: '2 h', submit: '16 h' },
    { name: 'huge', nodes: 5, runtime: '1 h' },
  ],
  scheduler: { preemption: 'priority' },
  recovery: { extends: 'instant', spare_nodes: 0 },
});
save('stream.json', {
  cluster: { accelerator: 'h100-sxm', nodes: 2048 },
  jobs: [
    {
      nodes: 16,
      arrivals: { rate: '100/h', count: 21000 },
      runtime: { mean: '1 h', distribution: 'exponential' },
    },
  ],
});

const roster = (page, name) => page.locator(`[data-roster=${name}]`).innerText();
const timeOf = async (page) => Number(await page.getByRole('timer').getAttribute('data-seconds'));

async function goTo(page, share) {
  await page.getByRole('slider').evaluate((input, value) => {
    input.value = value;
    input.dispatchEvent(new Event('input'));
  }, share);
  await painted(page);
}

async function tooltipOfNode(page, node) {
  await page.getByRole('img', { name: /^The nodes/ }).scrollIntoViewIfNeeded();
  await painted(page);
  const position = { x: 84 * node + 40, y: 40 };
  await page.getByRole('img', { name: /^The nodes/ }).hover({ position });
  return page.locator('.tooltip').innerText();
}

test('the replay follows preemption, a failure and a shared node', () =>
  withReport('replay four.json faults.csv --nodes 4', async (report) => {
    const { page } = report;
    assert.match(
      await page.locator('#replay header').innerText(),
      /72.0 node-hours, 43.3 are useful work, 4.00 are lost to failures, 8.00 are lost to pre/,
    );
    await goTo(page, 0);
    const first = await pictures(page);
    assert.match(await roster(page, 'running'), /1 job\s+low\s+32 accelerators/);

    await page.locator('#replay').press('l');
    assert.equal(await timeOf(page), 2 * HOUR);
    assert.match(await roster(page, 'waiting'), /: 1 job\s+low/);
    assert.ok(
      (await roster(page, 'latest')).includes(`low is preempted for ${HOSTILE}, and loses 2.00 h`),
    );
    await painted(page);
    assert.notEqual(await pictures(page), first);

    await page.getByRole('button', { name: 'Next interruption' }).click();
    assert.equal(await timeOf(page), 4 * HOUR);
    assert.match(await roster(page, 'latest'), /low fails .* loses 60.0 min/);
    await goTo(page, 5 / 18);
    assert.match(await tooltipOfNode(page, 1), /node1.*\s+Broken, with no spare/);
    await page.locator('#replay').press('.');
    assert.equal(await timeOf(page), 6 * HOUR);

    await goTo(page, 17 / 18);
    assert.match(await tooltipOfNode(page, 0), /left: 2 accelerators\s+right: 3 accelerators/);
    assert.match(await tooltipOfNode(page, 1), /Free/);
    await page.getByRole('combobox', { name: 'Colour by' }).selectOption('Group');
    assert.equal(await page.locator('img').count(), 0);
    await checkPage(report, ['fleet.wait_s.mean', 'fleet.jobs.0.failures'], 'not-served failures');
  }));

test('a long story on 2,048 nodes plays, and says where it ends', () =>
  withReport('run stream.json', async (report) => {
    const { page } = report;
    assert.match(await page.locator('#replay').innerText(), /room for the first 60,000 events/);
    const start = await timeOf(page);
    await page.locator('#replay').press('k');
    await page.waitForFunction(
      (time) => document.querySelector('[role=timer]').dataset.seconds > time,
      start,
    );
    await page.getByRole('button', { name: 'Pause' }).click();
    await page.getByRole('combobox', { name: 'View' }).selectOption('Whole run');
    await checkPage(report, ['fleet.erlang.wait_s'], 'replay node-time waits jobs cost');
  }));

const NODES = '--set jobs[0].arrivals.count=2000 --vary cluster.nodes=1024,2048';

// The command, figures that the page must show, some of its sections, and what it must say.
const PAGES = [
  [
    'run shared-cluster --replications 2',
    ['fleet.factors.program', 'fleet.jobs.0.serving.requests_per_s', 'fleet.spares.needed'],
    'replay jobs failures',
    /The first of 2 replications/,
  ],
  ['run four.json --set jobs[*].nodes=5', ['fleet.job_count'], 'not-served', /No job ran/],
  [
    `sweep stream.json ${NODES}`,
    ['rows.1.summary.wait_s', 'rows.1.result.fleet.by_size.0.wait_s.p99'],
    'trend waits node-time pareto-front',
    /unstable/,
  ],
  [`compare stream.json ${NODES}`, ['designs.1.summary.utilisation'], 'time design-2', /Ratio/],
  ['compare four.json --vary cluster.nodes=1,4', [], 'time', /None is best, since/],
];

for (const [words, figures, sections, text] of PAGES) {
  test(words, () =>
    withReport(words, async (report) => {
      await checkPage(report, figures, sections);
      assert.match(await report.page.locator('main').innerText(), text);
    }),
  );
}
