// The figures by which studies rank, under the names that `--objective` takes.
import { figure, tile, tiles } from '../lib/dom.js';
import {
  binaryBytes,
  capitalised,
  dollars,
  energy,
  highShare,
  largeCount,
  loss,
  mass,
  percent,
  plain,
  seconds,
  watts,
  whole,
} from '../lib/format.js';

/**
 * @typedef {Schema.Summary} Summary
 * @typedef {Exclude<keyof Summary, 'fits' | 'work_unit' | 'memory_verdict' | 'stable' | 'shortfall' | 'near_saturation' | 'meets_target'>} Field
 * @typedef {object} Metric
 * @property {string} name
 * @property {string} label
 * @property {Field} field
 * @property {import('../lib/format.js').Quantity} quantity
 * @property {number} scale From the field to the figure shown, for work in tokens.
 * @property {boolean} moreIsBetter
 */

const TELLS_AT_ZERO = [
  'slo_attainment',
  'wait_s',
  'wait_p50_s',
  'wait_p90_s',
  'wait_p99_s',
  'bubble_fraction',
];

/** @type {import('../lib/format.js').Quantity} */
const share = Object.assign((/** @type {number} */ value) => highShare(value), {
  units: percent.units,
  prefix: '',
});

/** @param {Summary | undefined} summary */
export function isFleet(summary) {
  return summary?.makespan_s !== undefined;
}

/** @param {Summary | undefined} summary */
export function isService(summary) {
  return summary?.shortfall !== undefined && !isFleet(summary);
}

/**
 * Why it cannot be the best. Empty if it can.
 * @param {Summary | undefined} summary
 */
export function shortfallOf(summary) {
  return summary?.fits ? (summary.shortfall ?? '') : 'does not fit';
}

/**
 * Those that some of the summaries have.
 * @param {Summary[]} summaries
 * @returns {Metric[]}
 */
export function metricsOf(summaries) {
  // Compared designs may count their work in different ways.
  const either = (
    /** @type {(summary: Summary) => boolean} */ holds,
    /** @type {string} */ yes,
    /** @type {string} */ no,
  ) => (summaries.every(holds) ? yes : summaries.some(holds) ? `${yes} or ${no}` : no);
  // A service that does not fit has no unit.
  const inTokens = (/** @type {Summary} */ summary) => ['token', ''].includes(summary.work_unit);
  const unit = summaries.some(isService) ? 'request' : 'step';
  const per = either((summary) => summary.goodput !== undefined, 'run', 'step');
  const fleets = summaries.some(isFleet);
  const work = fleets
    ? 'a useful accelerator-hour'
    : either(inTokens, 'a million tokens', `a ${unit}`);
  // Where the work is one step, its total and its rate are one figure, and get one label.
  const total = per === 'step' ? 'a step' : `the ${per}`;
  const time = { run: 'Time to train', step: 'Step time' }[per] ?? `Time of the ${per}`;
  /** @type {[string, string, Field, import('../lib/format.js').Quantity][]} */
  const all = [
    ['wait', 'Mean wait', 'wait_s', seconds],
    ['wait_p50', 'Wait, p50', 'wait_p50_s', seconds],
    ['wait_p90', 'Wait, p90', 'wait_p90_s', seconds],
    ['wait_p99', 'Wait, p99', 'wait_p99_s', seconds],
    ['utilisation', 'Utilisation', 'utilisation', percent],
    ['makespan', 'Makespan', 'makespan_s', seconds],
    ['preemptions', 'Preemptions', 'preemptions', plain],
    ['time', time, 'time_s', seconds],
    ['step_time', 'Step time', 'step_time_s', seconds],
    [
      'throughput',
      `${capitalised(either(inTokens, 'tokens', `${unit}s`))} a second`,
      'work_per_s',
      largeCount,
    ],
    ['goodput', 'Goodput', 'goodput', percent],
    ['mfu', 'MFU', 'mfu', percent],
    ['bubble', 'Pipeline bubble', 'bubble_fraction', percent],
    ['cost', `Cost of ${total}`, 'dollars', dollars],
    ['unit_cost', `Cost of ${work}`, 'dollars_per_work', dollars],
    ['energy', `Energy of ${total}`, 'energy_j', energy],
    ['unit_energy', `Energy of ${work}`, 'joules_per_work', energy],
    ['carbon', 'Carbon dioxide', 'co2_kg', mass],
    ['price', 'Purchase price', 'capital_dollars', dollars],
    ['power', 'Peak power', 'peak_power_w', watts],
    ['memory', 'Memory', 'memory_bytes', binaryBytes],
    ['deadline_chance', 'Chance of the deadline', 'deadline_chance', percent],
    ['loss', 'Loss', 'loss', loss],
    ['parameters', 'Parameters', 'parameters', largeCount],
    ['tokens', 'Tokens', 'tokens', largeCount],
    ['accelerators', 'Accelerators', 'accelerators', whole],
    ['hourly_cost', 'Cost of an hour', 'dollars_per_hour', dollars],
    ['ttft_p50', 'First token, p50', 'ttft_p50_s', seconds],
    ['ttft_p99', 'First token, p99', 'ttft_p99_s', seconds],
    ['tpot_p50', 'Per token, p50', 'tpot_p50_s', seconds],
    ['tpot_p99', 'Per token, p99', 'tpot_p99_s', seconds],
    ['latency_p50', 'Latency, p50', 'latency_p50_s', seconds],
    ['latency_p99', 'Latency, p99', 'latency_p99_s', seconds],
    ['attainment', 'Attainment', 'slo_attainment', share],
    ['availability', 'Availability', 'availability', share],
    ['capacity', 'Capacity in requests a second', 'capacity_requests_per_s', largeCount],
  ];
  return all
    .filter(([, , field]) =>
      summaries.some(
        (summary) => summary[field] || (TELLS_AT_ZERO.includes(field) && field in summary),
      ),
    )
    .filter(([name]) => !fleets || name !== 'throughput')
    .map(([name, label, field, quantity]) => ({
      name,
      label,
      field,
      quantity,
      scale: summaries.some(inTokens) && field.endsWith('_per_work') ? 1e6 : 1,
      moreIsBetter: [
        'throughput',
        'goodput',
        'mfu',
        'deadline_chance',
        'parameters',
        'tokens',
        'attainment',
        'availability',
        'capacity',
        'utilisation',
      ].includes(name),
    }));
}

/**
 * Of metrics with one label, such as time and step time for a single step, only the first.
 * @param {Metric[]} metrics
 * @param {string[]} [names] Unset: all.
 */
export function pickMetrics(metrics, names = metrics.map((metric) => metric.name)) {
  const named = names.flatMap((name) => metrics.filter((metric) => metric.name === name));
  return named.filter((metric, i) => named.findIndex(({ label }) => label === metric.label) === i);
}

/**
 * The objective, then what most people ask next.
 * @param {Metric[]} metrics
 * @param {string} objective
 */
export function leadingMetrics(metrics, objective) {
  if (metrics.some((metric) => metric.name === 'makespan'))
    return pickMetrics(metrics, [objective, 'wait', 'wait_p99', 'utilisation', 'goodput', 'cost']);
  const next = metrics.some((metric) => metric.name === 'attainment')
    ? [
        'attainment',
        'ttft_p99',
        'tpot_p99',
        'throughput',
        'unit_cost',
        'latency_p99',
        'availability',
      ]
    : ['time', 'step_time', 'goodput', 'mfu', 'cost', 'memory'];
  return pickMetrics(metrics, [objective, ...next]);
}

/**
 * NaN where there is none.
 * @param {Metric} metric
 * @param {Summary | undefined} summary
 */
export function valueOf(metric, summary) {
  return (summary?.[metric.field] ?? NaN) * (summary?.work_unit === 'token' ? metric.scale : 1);
}

/**
 * @param {Metric} metric
 * @param {Summary | undefined} summary
 * @param {string} path Of the summary's owner in the JSON.
 */
export function metricFigure(metric, summary, path) {
  const value = summary?.[metric.field];
  if (value === undefined || (isService(summary) && !summary?.fits)) return '';
  return figure(`${path}.summary.${metric.field}`, value, () =>
    metric.quantity(valueOf(metric, summary)),
  );
}

/**
 * @param {Metric[]} metrics
 * @param {Schema.Summary} summary
 * @param {string} path
 * @param {import('../lib/dom.js').Child[]} [more] Further tiles, shown while there is room.
 */
export function metricTiles(metrics, summary, path, more = []) {
  const ci95 = summary.time_ci95_s ?? (summary.stable ? summary.wait_ci95_s : 0) ?? 0;
  const spread = ci95 > 0 && `± ${seconds(ci95)}, at 95% confidence`;
  const own = metrics.map((metric) =>
    tile(
      metric.label,
      metricFigure(metric, summary, path),
      ['time', 'wait'].includes(metric.name) && spread,
    ),
  );
  return tiles([...own, ...more].filter(Boolean).slice(0, 5));
}

/** @param {Metric} metric */
export function axisOf({ label, quantity }) {
  return { title: label, quantity, ceiling: quantity.units === percent.units ? 1 : undefined };
}

/**
 * As it stands within a sentence.
 * @param {Metric} metric
 */
export function spoken({ name, label }) {
  if (name === 'throughput') return name;
  return label === 'MFU' ? label : label.toLowerCase();
}
