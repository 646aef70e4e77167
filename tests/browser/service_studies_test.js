// The pages of plan, sweep and compare for services. The figures come from --json.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { checkPage } from './check_page.js';
import { save, withReport } from './reports.js';

// 141 GB of weights do not fit on one accelerator.
save('model.json', {
  cluster: { accelerator: 'h100-sxm', nodes: 1 },
  serving: {
    model: 'llama3-70b',
    max_batch: 8,
    slo: { ttft: '1 min' },
    load: { concurrency: 8, input_tokens: 100, output_tokens: 10 },
  },
});
// Two replicas cannot hold it.
save('queue.json', {
  cluster: { accelerator: 'h100-sxm', nodes: 1 },
  serving: { synthetic: { service_time: '0.5 s' }, load: { rate: '5/s' } },
});
const TENSORS = '--vary serving.parallelism.tensor=1,4,8';

// The command, figures that the page must show, some of its sections, and what it must say.
const PAGES = [
  ['plan model.json', ['candidates.1.summary.ttft_p99_s'], 'leaders trade', /If slow/],
  ['plan queue.json', ['candidates.0.capacity_margin_fraction'], 'leaders', /3 replicas/],
  [`sweep model.json ${TENSORS}`, ['rows.1.summary.tpot_p99_s'], 'trend points', /does not fit/],
  [
    'sweep queue.json --vary serving.replicas=2,3',
    ['rows.1.summary.work_per_s'],
    'points',
    /unstable/,
  ],
  ['sweep queue.json --vary serving.replicas=1,2', [], 'points', /No best among 2 points/],
  [
    `compare model.json ${TENSORS}`,
    ['designs.2.summary.dollars_per_hour'],
    'figures',
    /Does not fit/,
  ],
  [
    'compare queue.json --vary serving.replicas=3,2',
    ['designs.1.summary.slo_attainment'],
    'figures',
    /Unstable/,
  ],
];

for (const [words, figures, sections, text] of PAGES) {
  test(words, () =>
    withReport(words, async (report) => {
      await checkPage(report, figures, sections);
      const shown = await report.page.locator('main').innerText();
      assert.match(shown, text);
      assert.doesNotMatch(shown, /Step time|Goodput|MFU/);
    }),
  );
}
