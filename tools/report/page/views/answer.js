// The figures that a run's page leads with, and its bottleneck in a sentence.
import { figure, h, tile, tiles, verdict } from '../lib/dom.js';
import {
  binaryBytes,
  chance,
  count,
  DAY,
  dollars,
  energy,
  largeCount,
  mass,
  percent,
  plain,
  seconds,
  watts,
} from '../lib/format.js';
import { dateAfter, startOn } from './calendar.js';
import { waterfallRows } from './waterfall.js';

/** @param {import('../lib/dom.js').Child[]} children */
function line(...children) {
  return h('div', {}, children);
}

/** @param {Schema.Result} result */
function stepTile({ step }) {
  const band = step.error_band;
  return tile(
    'Step time',
    figure('step.time_s', step.time_s, seconds),
    step.mfu > 0 &&
      line(
        figure('step.mfu', step.mfu, percent),
        ' MFU, ',
        figure('step.tokens_per_s', step.tokens_per_s, largeCount),
        ' tokens/s',
      ),
    band &&
      band.high_s > 0 &&
      line(
        '9 in 10: ',
        figure('step.error_band.low_s', band.low_s, seconds),
        ' to ',
        figure('step.error_band.high_s', band.high_s, seconds),
      ),
  );
}

/**
 * @param {string} path
 * @param {Schema.Range} range
 * @param {(value: number) => string} quantity
 */
function rangeLine(path, range, quantity) {
  return (
    range.p95 > range.p05 &&
    line(
      '9 in 10: ',
      figure(`${path}.p05`, range.p05, quantity),
      ' to ',
      figure(`${path}.p95`, range.p95, quantity),
    )
  );
}

/** @param {Schema.RunResult} run */
function finishTile({ wall_time_s: failures, forecast }) {
  const { wall_time_s: time, steps, deadline_chance: odds } = forecast;
  const varies = time.p95 > time.p05;
  startOn(forecast.start_date);
  return tile(
    'Finishes in',
    figure('run.forecast.wall_time_s.p50', time.p50, seconds),
    rangeLine('run.forecast.wall_time_s', time, seconds),
    !varies && line(figure('run.forecast.steps.p50', steps.p50, count), ' steps'),
    !varies && rangeLine('run.forecast.steps', steps, count),
    (time.p50 >= DAY || forecast.start_date !== '') && dateAfter(time.p50),
    odds !== undefined && line(`Meets the deadline: ${chance(odds)}`),
    line(
      varies ? 'Failures only: a mean of ' : 'Wall time: ',
      figure('run.wall_time_s.mean', failures.mean, seconds),
      forecast.has_model_error &&
        failures.p95 > failures.p05 &&
        h('span', {}, ', 95% within ', figure('run.wall_time_s.p95', failures.p95, seconds)),
    ),
  );
}

/** @param {Schema.RunResult} run */
function goodputTile(run) {
  const fails = run.system_mtbf_s !== undefined || run.interruptions.mean > 0;
  return tile(
    'Goodput',
    figure('run.goodput.mean', run.goodput.mean, percent),
    fails
      ? line(figure('run.interruptions.mean', run.interruptions.mean, plain), ' interruptions')
      : 'Nothing fails in this scenario',
    run.system_mtbf_s !== undefined &&
      line('MTBF ', figure('run.system_mtbf_s', run.system_mtbf_s, seconds)),
  );
}

/** @param {Schema.CostResult} cost */
function costTile(cost) {
  return tile(
    `Cost of the ${cost.per}`,
    figure('cost.dollars', cost.dollars, dollars),
    rangeLine('cost.forecast.dollars', cost.forecast.dollars, dollars),
    line(
      figure('cost.energy_j', cost.energy_j, energy),
      ', ',
      figure('cost.co2_kg', cost.co2_kg, mass),
      ' of CO₂',
    ),
    line(figure('cost.peak_power_w', cost.peak_power_w, watts), ' at peak'),
  );
}

/** @param {Schema.MemoryResult} memory */
function memoryTile(memory) {
  return tile(
    'Memory',
    figure('memory.peak_bytes', memory.peak_bytes, binaryBytes),
    h(
      'div',
      { class: memory.verdict === 'fits' ? undefined : 'alarm' },
      { fits: 'Fits in ', tight: 'Tight in ' }[memory.verdict] ?? 'Does not fit in ',
      figure('memory.capacity_bytes', memory.capacity_bytes, binaryBytes),
    ),
  );
}

/** @param {Schema.Result} result */
export function answerTiles(result) {
  const { run, cost, memory } = result;
  return tiles(
    run && finishTile(run),
    cost && run && costTile(cost),
    stepTile(result),
    run ? goodputTile(run) : cost && costTile(cost),
    memory.peak_bytes > 0 && memoryTile(memory),
  );
}

/** @param {Schema.Result} result */
export function bottleneckSentence(result) {
  const { step, memory } = result;
  const path = new Map(Object.entries(step.critical_path_s ?? {})).get(step.bottleneck);
  const measured = result.scenario.job?.step_time !== undefined;
  const [worst] = waterfallRows(result)
    .filter((row) => row.loss)
    .sort((a, b) => (b.loss ?? 0) - (a.loss ?? 0));
  return verdict(
    !memory.fits &&
      h(
        'span',
        { class: 'alarm' },
        'This job does not fit in memory, so it would not run as it stands. ',
      ),
    !measured &&
      path !== undefined &&
      step.time_s > 0 && [
        'The bottleneck is ',
        h('b', {}, step.bottleneck),
        `, with ${percent(path / step.time_s)} of the step's critical path. `,
      ],
    worst?.loss !== undefined && [
      'The largest loss is ',
      h('b', {}, worst.label.toLowerCase()),
      `, at ${percent(worst.loss)} of ${step.mfu > 0 ? 'peak' : 'the time'}.`,
    ],
  );
}

/**
 * The job and its cluster, in a line.
 * @param {Schema.Result} result
 */
export function describeJob({ scenario, ranks, model, placement }) {
  const { cluster, job } = scenario;
  const axes = /** @type {const} */ (['tensor', 'context', 'data', 'pipeline']);
  const degrees = axes
    .filter((axis) => (job?.parallelism?.[axis] ?? 1) > 1)
    .map((axis) => `${axis} ${job?.parallelism?.[axis]}`);
  const experts = job?.parallelism?.expert ?? 1;
  return [
    model && (job?.model?.name ?? `${largeCount(model.parameters)} parameters`),
    `${count(ranks)} × ${cluster?.accelerator?.name ?? 'accelerator'}`,
    job?.step_time === undefined && [
      `${cluster?.fabric?.kind} fabric`,
      degrees.join(' × '),
      experts > 1 && `expert ${experts}`,
    ],
    placement.group > 0 && `aligned in groups of ${count(placement.group)}`,
  ]
    .flat()
    .filter(Boolean)
    .join(' · ');
}
