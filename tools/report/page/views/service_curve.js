// Latency against throughput: the same service under other loads, with a slider to choose one.
import { slider } from '../lib/controls.js';
import { card, fill, folded, h, note, pair } from '../lib/dom.js';
import { counted, highShare, largeCount, number, percent, seconds } from '../lib/format.js';
import { keep, kept } from '../lib/host.js';
import { largest, smallest } from '../lib/numbers.js';
import { plotOf, ringAround } from '../lib/plot.js';
import { table } from '../lib/table.js';
import { askedShare, hasTokens, latenciesOf, limitRule } from './service_figures.js';

/**
 * @typedef {Schema.ServingResult_CurvePoint} Load
 * @typedef {import('../lib/plot.js').Plot} Plot
 * @typedef {import('../lib/plot.js').Series} Series
 */

// A load further beyond the capacity would squeeze the curve out of sight, and is not marked.
const FURTHEST_MARK = 3;
// Latencies that span more than this factor are drawn on a log scale.
const WIDEST_LINEAR = 60;

/** @param {Load} load */
function nameOf({ requests_per_s: rate, concurrency = 0 }) {
  return rate === undefined ? counted(concurrency, 'client') : `${number(rate)} requests/s`;
}

/** @param {Load} load */
function throughputOf(load) {
  return load.requests_per_s ?? load.output_tokens_per_s;
}

/**
 * The axis of throughput, with this load and the capacity on it.
 * @param {Schema.ServicePageData} page
 * @returns {Pick<Required<Plot>, 'x' | 'rules'>}
 */
function throughputAxis({ result: { serving }, peak_requests_per_s: peak }) {
  const { capacity_requests_per_s: capacity, offered_requests_per_s: offered } = serving;
  const closed = serving.curve[0].concurrency !== undefined;
  const marks = closed
    ? { 'this load': serving.output_tokens_per_s }
    : { [peak ? 'mean' : 'this load']: offered, peak, capacity };
  const furthest = FURTHEST_MARK * largest(serving.curve.map(throughputOf));
  return {
    x: {
      title: closed && hasTokens(serving) ? 'Output tokens a second' : 'Requests a second',
      quantity: largeCount,
      fromZero: true,
    },
    rules: Object.entries(marks)
      .filter(([, value = Infinity]) => value <= furthest)
      .map(([label, value = 0]) => ({
        axis: /** @type {const} */ ('x'),
        value,
        label,
        colour: label === 'capacity' ? 'grey' : 'ink',
      }))
      .sort((a, b) => a.value - b.value),
  };
}

/**
 * @param {Load[]} curve
 * @param {(load: Load) => number | undefined} valueOf
 * @param {(value: number) => string} format
 * @param {Omit<Series, 'points'>} look
 * @returns {Series[]} Empty if no load has the value.
 */
function along(curve, valueOf, format, look) {
  const points = curve.flatMap((load) => {
    const y = valueOf(load);
    if (y === undefined) return [];
    return { x: throughputOf(load), y, lines: [nameOf(load), `${look.label}: ${format(y)}`] };
  });
  return points.length > 0 ? [{ draw: 'line', ...look, points }] : [];
}

/**
 * @param {Schema.ServicePageData} page
 * @param {ReturnType<typeof latenciesOf>[number]} latency
 * @returns {Plot}
 */
function latencyPlot(page, { key, name }) {
  const { curve } = page.result.serving;
  const { x, rules } = throughputAxis(page);
  const limit = page.limits?.[key];
  const byForm = (/** @type {Load} */ load) =>
    key === 'latency_s' ? load.closed_form_latency_s : undefined;
  const times = curve.flatMap((load) => [load[key].mean, load[key].p99]);
  const log = key === 'ttft_s' && largest([...times, limit ?? 0]) > WIDEST_LINEAR * smallest(times);
  return {
    x,
    y: { title: name, quantity: seconds, log, fromZero: !log },
    series: [
      along(curve, (load) => load[key].mean, seconds, {
        label: 'Mean',
        colour: 'blue',
        marker: 'dot',
      }),
      along(curve, (load) => load[key].p99, seconds, {
        label: '99% within',
        colour: 'orange',
        marker: 'diamond',
      }),
      along(curve, byForm, seconds, {
        label: 'Mean, by the closed form',
        colour: 'green',
        draw: 'dashed',
        clipped: true,
      }),
    ].flat(),
    rules: [...rules, ...limitRule(limit, seconds).map((rule) => ({ ...rule, left: true }))],
  };
}

/**
 * @param {Schema.ServicePageData} page
 * @param {number} aim
 * @returns {Plot}
 */
function attainmentPlot(page, aim) {
  const { x, rules } = throughputAxis(page);
  const title = 'Within the limits';
  return {
    x,
    y: { title, quantity: percent, range: [0, 1] },
    series: along(
      page.result.serving.curve,
      (load) => load.slo_attainment,
      (share) => highShare(share, aim),
      { label: title, colour: 'purple', marker: 'square' },
    ),
    rules,
  };
}

/** @param {Schema.ServicePageData} page */
function curveLead({ result: { serving }, limits }) {
  const { curve } = serving;
  const [first, last] = [curve[0], curve[curve.length - 1]];
  const growth = `From ${nameOf(first)} to ${nameOf(last)}, the mean latency goes from ${seconds(first.latency_s.mean)} to ${seconds(last.latency_s.mean)}.`;
  if (!limits) return growth;
  const missed = curve.findIndex((load) => load.slo_attainment < limits.attainment);
  const enough = `${askedShare(limits.attainment)} of requests meet the limits`;
  if (missed < 0) return `${growth} At each of these loads, at least ${enough}.`;
  if (missed === 0) return `${growth} Even at the least of these loads, fewer than ${enough}.`;
  return `${growth} At least ${enough} up to ${nameOf(curve[missed - 1])}, but not at ${nameOf(curve[missed])}.`;
}

/**
 * @param {Schema.ServicePageData} page
 * @param {Load} load
 */
function describeLoad({ result: { serving }, limits }, load) {
  const { capacity_requests_per_s: capacity } = serving;
  const { requests_per_s: rate, latency_s: latency, closed_form_latency_s: byForm } = load;
  return [
    rate && capacity
      ? `At ${percent(rate / capacity)} of the capacity, a request takes `
      : `With ${nameOf(load)}, a request takes `,
    h('b', {}, seconds(latency.mean)),
    ' on average',
    byForm !== undefined && ` (closed form: ${seconds(byForm)})`,
    `, and 99% take at most ${seconds(latency.p99)}.`,
    limits && ` ${highShare(load.slo_attainment, limits.attainment)} meet the limits.`,
  ];
}

/** @param {Schema.ServicePageData} page */
function loadTable({ result, limits }) {
  /** @type {import('../lib/table.js').Column<Load>[]} */
  const latencies = latenciesOf(result).flatMap(({ key, name }) => [
    { title: `${name}, mean`, cell: (load) => seconds(load[key].mean) },
    { title: '99% within', cell: (load) => seconds(load[key].p99) },
  ]);
  return table('Latency at each load', result.serving.curve, [
    { title: 'Load', cell: nameOf },
    hasTokens(result.serving) && {
      title: 'Output tokens/s',
      cell: (load) => largeCount(load.output_tokens_per_s),
    },
    ...latencies,
    {
      title: 'Closed form',
      cell: ({ closed_form_latency_s: time }) => time !== undefined && seconds(time),
    },
    limits && {
      title: 'Within the limits',
      cell: (load) => highShare(load.slo_attainment, limits.attainment),
    },
  ]);
}

/** @param {Schema.ServingResult} serving */
function nearestLoad({ curve, offered_requests_per_s: offered, output_tokens_per_s: tokens }) {
  const own = curve[0].concurrency === undefined ? (offered ?? Infinity) : tokens;
  const distances = curve.map((load) => Math.abs(throughputOf(load) - own));
  return distances.lastIndexOf(smallest(distances));
}

/** @param {Schema.ServicePageData} page */
export function curveView(page) {
  const { result, limits } = page;
  const { curve } = result.serving;
  if (curve.length < 2) return undefined;
  const pictures = [
    ...latenciesOf(result).map((latency) => latencyPlot(page, latency)),
    ...(limits ? [attainmentPlot(page, limits.attainment)] : []),
  ].map((plot) => ({ plot, ...plotOf(`${plot.y.title} against throughput`, plot, 280) }));
  const reading = h('p', { 'aria-live': 'polite' });
  const choose = (/** @type {number} */ index) => {
    control.set(index);
    fill(reading, describeLoad(page, curve[index]));
    for (const { plot, update } of pictures)
      update({ ...plot, series: [...plot.series, ringAround([plot.series[0].points[index]], 8)] });
  };
  const control = slider('Load', curve.map(nameOf), (index) => {
    keep('load', nameOf(curve[index]));
    choose(index);
  });
  const before = curve.findIndex((load) => nameOf(load) === kept('load'));
  choose(before < 0 ? nearestLoad(result.serving) : before);
  const elements = pictures.map(({ element }) => element);
  return card(
    { name: 'Throughput', title: 'Latency against throughput', lead: curveLead(page) },
    control.element,
    reading,
    pair(...elements.slice(0, 2)),
    pair(...elements.slice(2)),
    note(
      'Each point is a simulation of its own, with a steady load on all replicas and no failures. Near the capacity queues settle slowly, so those points are the least certain.',
    ),
    folded('Show the points', loadTable(page)),
  );
}
