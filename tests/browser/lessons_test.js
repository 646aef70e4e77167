// Each lesson's command writes a page with a slider and with the figures of the lesson's answer.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { readLessons } from '../../tools/report/dev/lessons.js';
import { checkPage } from './check_page.js';
import { withReport } from './reports.js';

// Paths that the page must show, its sections, and the figure that the lesson says to choose.
const EXPECTED = {
  'ring-and-tree': [['crossover_bytes', 'ring_against_tree.3.tree_s'], 'bandwidth time sizes'],
  'pipeline-bubble': [['rows.5.summary.time_s'], 'trend timeline points', 'Pipeline bubble'],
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

for (const { name, command, figures } of readLessons()) {
  const [paths, sections, plotted] = EXPECTED[name];
  test(`lesson ${name}`, () =>
    withReport(command, async (report) => {
      const { page } = report;
      await checkPage(report, paths, sections);
      await page.getByRole('slider').first().press('End');
      if (plotted) await page.getByRole('combobox', { name: 'Figure' }).selectOption(plotted);
      const text = await page.locator('main').innerText();
      assert.ok(figures.length > 0);
      assert.deepEqual(
        figures.filter((figure) => !text.includes(figure)),
        [],
      );
    }));
}
