// Each lesson's command writes a page that asks its question, and whose controls lead to the
// figures of its answer.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { readLessons } from '../../tools/report/dev/lessons.js';
import { checkPage } from './check_page.js';
import { checkFigures, withReport } from './reports.js';

// Paths that the page must show, and its sections.
const EXPECTED = {
  'ring-and-tree': [
    ['crossover_bytes', 'ring_against_tree.3.tree_s'],
    'bandwidth time ranks sizes',
  ],
  'pipeline-bubble': [['rows.81.summary.bubble_fraction'], 'trend timeline points'],
  oversubscription: [['rows.23.summary.time_s'], 'trend fabric'],
  incast: [['rows.8.summary.time_s'], 'trend fabric'],
  'two-sites': [['rows.9.summary.time_s'], 'trend sites'],
  'fleet-law': [['rows.0.result.step.fleet_law.time_s'], 'trend fleet-law'],
  'young-daly': [['rows.23.summary.goodput'], 'trend losses'],
  queue: [['serving.latency_s.mean', 'serving.closed_form.latency_s'], 'latency throughput queues'],
  sharing: [['rows.0.summary.wait_s'], 'trend waits node-time points'],
  'three-policies': [
    ['run.goodput.mean', 'run.policies.1.run.goodput.mean'],
    'replay policies causes',
  ],
};

// Where a student puts the sliders, and what the page must then say above its pictures.
const ANSWERS = {
  // 22 α = M / (8 β) with α = 2.3 µs, plus the tree's filling. Each doubling about quadruples it.
  'ring-and-tree': [
    [{ Ranks: '16' }, /below 19\.\d MiB/],
    [{ Ranks: '256' }, /On 256 ranks, the tree is faster below \d\.\d+ GiB/],
  ],
  // 3 / (3 + m)
  'pipeline-bubble': [
    [{ 'job.microbatches': '27', 'job.schedule': 'gpipe' }, /Pipeline bubble 10\.0%/],
    [{ 'job.microbatches': '28' }, /Pipeline bubble 9\.7%/],
    [{ 'job.schedule': '1f1b' }, /Pipeline bubble 9\.7%/],
  ],
  // 30 ms, and a ring of 79.4 ms and its latencies at a quarter of its speed.
  oversubscription: [
    [
      { 'cluster.fabric.oversubscription': '1', 'cluster.fabric.routing': 'ecmp', seed: '2' },
      /Step time 348 ms.*ECMP hashes onto one link collide .* 4\.00 times as long as any NIC/,
    ],
    [
      { 'cluster.fabric.oversubscription': '3', 'cluster.fabric.routing': 'adaptive' },
      /Step time 268 ms.*flows share the links between switches/,
    ],
  ],
  incast: [
    [
      { 'conditions.traffic[0].rate': '800Gb/s', 'cluster.fabric.congestion': 'pfc' },
      /Step time 460 ms/,
    ],
  ],
  // 3 s and 400 Gb at 10 Gb/s over 100 steps, or at 1,000 Gb/s in each step.
  'two-sites': [
    [
      {
        'job.local_steps': '100',
        'cluster.sites.bandwidth': '10Gb/s',
        'job.outer_step.staleness': '0',
      },
      /Step time 3\.40 s/,
    ],
    [{ 'job.local_steps': '1', 'cluster.sites.bandwidth': '1000Gb/s' }, /Step time 3\.4\d s/],
  ],
  'fleet-law': [
    [{ 'cluster.nodes': '64', 'conditions.jitter': '10%' }, /Step time 39\d ms.*Fleet Law 305 ms/],
  ],
  // √(2 × 2 min × 5 years / 8,192)
  'young-daly': [
    [{ 'checkpoint.interval': '35min', 'cluster.nodes': '8192' }, /Young-Daly interval 35\.8 min/],
  ],
  sharing: [[{ 'cluster.nodes': '64', 'scheduler.policy': 'easy' }, /Mean wait 24\.5 min/]],
};

async function slideTo(page, name, value) {
  await page.getByRole('slider', { name, exact: true }).evaluate((slider, wanted) => {
    for (let place = 0; slider.ariaValueText !== wanted; place++) {
      if (place > Number(slider.max)) throw new Error(`${wanted} is not on the slider`);
      slider.valueAsNumber = place;
      slider.dispatchEvent(new Event('input'));
    }
  }, value);
}

for (const { name, command, question, figures } of readLessons()) {
  test(`lesson ${name}`, () =>
    withReport(command, async (report) => {
      const { page, json } = report;
      assert.equal(await page.locator('.title .question').innerText(), `Question: ${question}`);
      await checkPage(report, ...EXPECTED[name]);
      await page.getByRole('slider').first().press('End');
      const text = await page.locator('main').innerText();
      assert.ok(figures.length > 0);
      assert.deepEqual(
        figures.filter((figure) => !text.includes(figure)),
        [],
      );
      if (command.startsWith('sweep')) assert.doesNotMatch(text, /Best of|★|\bbest$|Pareto/m);
      assert.doesNotMatch(text, /uncontended/);

      for (const [settings, answer] of ANSWERS[name] ?? []) {
        for (const [key, value] of Object.entries(settings)) await slideTo(page, key, value);
        assert.match((await page.locator('.sliders + *').innerText()).replace(/\s+/g, ' '), answer);
        await checkFigures(page, json);
      }
    }));
}
