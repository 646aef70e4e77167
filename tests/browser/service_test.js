// The page of a service. No test here knows a model's figures: they come from --json.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { painted } from '../../tools/report/dev/browser.js';
import { checkPage } from './check_page.js';
import { pictures, read, withReport } from './reports.js';

const SHORT = '--set serving.load.requests=2000';
const ANSWER = [
  'slo_attainment',
  'ttft_s.mean',
  'error_band.ttft_s.high',
  'tpot_s.p99',
  'output_tokens_per_s',
  'capacity_requests_per_s',
  'dollars_per_million_tokens',
  'kv.mean_used_fraction',
];

// What follows `run`, figures under `serving` that the page must show, all of its sections, and
// what its verdict must say, where that is known without a model.
const PAGES = [
  [
    'serve-llama3-70b',
    [...ANSWER, 'kv.prefix_hit_fraction', 'availability.service', 'availability.closed_form'],
    'latency throughput queues time kv-cache availability cost scenario',
  ],
  [
    'serve-deepseek-v3',
    [...ANSWER, 'closed_form.tpot_s', 'pools.1.utilisation', 'transfers.mean_alone_s'],
    'latency throughput queues prefill decode kv-cache cost scenario',
  ],
  [
    'serve-daily',
    [...ANSWER, 'autoscale.starts', 'pools.0.mean_replicas'],
    'latency autoscaling throughput queues time kv-cache cost scenario',
  ],
  [
    'serve-crash',
    [...ANSWER, 'failures.retries'],
    'latency failures throughput queues time kv-cache cost scenario',
  ],
  [
    `lesson-queue ${SHORT} --set serving.load.rate=50/s`,
    ['offered_requests_per_s', 'capacity_requests_per_s'],
    'latency throughput queues time cost scenario',
    /^The service is unstable: 50.0 requests come each second, and it can hold 10.0/,
  ],
  [
    `serve-llama3-70b ${SHORT} --set serving.max_request_tokens=2`,
    ['rejected'],
    'scenario',
    /^No request completed/,
  ],
  [
    `lesson-queue ${SHORT} --set serving.load.rate=null --set serving.load.concurrency=8`,
    ['latency_s.mean', 'requests_per_s', 'dollars_per_hour'],
    'latency throughput queues time cost scenario',
    /^The limits are met/,
  ],
];

function verdictFor({ stable, slo_met: met }) {
  return stable
    ? new RegExp(`^The limits are ${met ? 'met' : 'missed'}`)
    : /^The service is unstable/;
}

for (const [words, figures, sections, verdict] of PAGES) {
  test(`run ${words}`, () =>
    withReport(`run ${words}`, async (report) => {
      const { page, json } = report;
      const paths = figures.map((path) => `serving.${path}`);
      await checkPage(report, paths, sections);
      const present = await page.$$eval('section', (all) => all.map((section) => section.id));
      assert.equal(present.join(' '), sections);
      assert.match(await page.locator('.verdict').innerText(), verdict ?? verdictFor(json.serving));
    }));
}

test('the slider reads out each load of a queue, beside 1 / (capacity - rate)', () =>
  withReport(`run lesson-queue ${SHORT}`, async ({ page }) => {
    const slider = page.getByRole('slider', { name: 'Load' });
    assert.equal(await slider.getAttribute('aria-valuetext'), '8.00 requests/s');
    const seen = new Set();
    for (const place of ['0', '4', '9']) {
      await slider.fill(place);
      await painted(page);
      seen.add(await pictures(page, '#throughput canvas'));
      const rate = parseFloat(await slider.getAttribute('aria-valuetext'));
      const reading = await page.locator('#throughput [aria-live]').innerText();
      const { value, slack } = read(/closed form: (.*?)\)/.exec(reading)[1]);
      assert.ok(Math.abs(value - 1 / (10 - rate)) <= slack, reading);
    }
    assert.equal(seen.size, 3);
    assert.doesNotMatch(await page.locator('main').innerText(), /token|KV|9 in 10/);
  }));

test('an outage is told and shaded from its crash until it is back', async () => {
  const settings = [
    'serving.replicas=2',
    'serving.outages=[{at: 50 s, replica: 1}]',
    'recovery={detection: 10 s, restart: 30 s, warmup: 0 s}',
  ].flatMap((setting) => ['--set', setting]);
  await withReport(['run', 'lesson-queue', ...SHORT.split(' '), ...settings], async ({ page }) => {
    assert.match(
      await page.locator('#failures header').innerText(),
      /Replica 1 stops at 50.0 s, is noticed after 10.0 s, and is back after 40.0 s/,
    );
    // Halfway between no replica and one, the plot holds only its grid and the shading.
    const shaded = await page
      .locator('#failures canvas')
      .first()
      .evaluate((canvas) => {
        const { x, y } = globalThis.Chart.getChart(canvas).scales;
        const copy = new OffscreenCanvas(canvas.width, canvas.height).getContext('2d', {
          willReadFrequently: true,
        });
        copy.drawImage(canvas, 0, 0);
        const at = (time) =>
          copy.getImageData(x.getPixelForValue(time), y.getPixelForValue(0.5), 1, 1);
        return [47, 53, 87, 93].map((time) => at(time).data.join());
      });
    const clear = '0,0,0,0';
    assert.deepEqual([shaded[0], shaded[3]], [clear, clear]);
    assert.equal(new Set(shaded).size, 3);
  });
});
