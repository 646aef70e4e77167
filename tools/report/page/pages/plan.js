// The page of `plan`: the winner, why the others lose, and the cluster sizes that were tried.
import { stackedBars } from '../lib/bars.js';
import { card, h, note } from '../lib/dom.js';
import { chance, count, counted, dollars, percent, plain, seconds, watts } from '../lib/format.js';
import { findingView, showPage, warningList } from '../lib/frame.js';
import { plotOf, ringAround } from '../lib/plot.js';
import { table } from '../lib/table.js';
import { budgetView } from '../views/budget.js';
import {
  axisOf,
  leadingMetrics,
  metricFigure,
  metricsOf,
  metricTiles,
  pickMetrics,
  valueOf,
} from '../views/metrics.js';
import { timeByFamily } from '../views/parts.js';
import { phasesView } from '../views/phases.js';
import { scenarioView } from '../views/scenario.js';
import { waterfallView } from '../views/waterfall.js';

/** @typedef {import('../views/metrics.js').Metric} Metric */

/**
 * @param {Schema.PlanResult} plan
 * @param {Metric[]} metrics
 */
function leadersView({ candidates, given, search, pinned }, metrics) {
  const rows = candidates.map((candidate, i) => ({
    ...candidate,
    place: String(i + 1),
    path: `candidates.${i}`,
  }));
  if (given) rows.push({ ...given, place: 'Given', path: 'given' });
  const bars = rows.map(({ place, layout, result }) => ({
    label: `${place}: ${layout.label}`,
    parts: timeByFamily(result.mean_step ?? result.step, result.run),
  }));
  return card(
    {
      name: 'Leaders',
      title: 'The leading layouts',
      lead: 'Where the time of each goes, the best first.',
    },
    stackedBars(bars, seconds),
    table(
      'Layouts',
      rows,
      [
        { title: '', kind: 'text', cell: (row) => row.place },
        ...metrics.map((metric) => ({
          title: metric.label,
          cell: (/** @type {(typeof rows)[number]} */ row) =>
            metricFigure(metric, row.summary, row.path),
        })),
        {
          title: 'Why it loses',
          kind: 'remark',
          cell: (row) => [
            row.loses_because || (row.summary.memory_verdict === 'tight' && 'Its memory is tight.'),
            row.within_model_error &&
              ` The gap is within the model's error on it, ${percent(row.model_error_fraction)}.`,
          ],
        },
      ],
      (_, i) => i === 0,
    ),
    note(
      `Of ${counted(search.layouts, 'layout')}, ${count(search.too_large)} were ruled out by memory, ${count(search.pruned)} by a lower bound, ${count(search.failed)} could not run and ${count(search.simulated)} were simulated.`,
      pinned.length > 0 && ` Held fixed: ${pinned.join(', ')}.`,
    ),
  );
}

/**
 * @param {Schema.PlanResult} plan
 * @param {Metric[]} metrics
 */
function sizesView(
  { sizes, deadline_s: deadline, max_power_w: power, max_capital_dollars: price },
  metrics,
) {
  if (sizes.length === 0) return undefined;
  const shown = pickMetrics(metrics, ['time', 'cost', 'price', 'power']);
  const [time] = shown;
  const pointsOf = (/** @type {Schema.PlanResult_Size[]} */ some) =>
    some
      .filter((size) => size.summary?.time_s)
      .map((size) => ({ x: size.nodes, y: valueOf(time, size.summary) }));
  const limits = [
    deadline && `a deadline of ${seconds(deadline)}`,
    power && `at most ${watts(power)}`,
    price && `at most ${dollars(price)} to buy`,
  ];
  return card(
    {
      name: 'Sizes',
      title: 'Cluster sizes',
      lead: `Those that were tried, for ${limits.filter(Boolean).join(' and ')}.`,
    },
    pointsOf(sizes).length > 1 &&
      plotOf('Time against the size of the cluster', {
        x: { title: 'Nodes', quantity: plain, whole: true },
        y: { ...axisOf(time), fromZero: true },
        series: [
          { label: 'Tried', colour: 'blue', draw: 'line', marker: 'dot', points: pointsOf(sizes) },
          ringAround(pointsOf(sizes.filter((size) => size.chosen)), 9, 'Chosen'),
        ],
        rules: deadline ? [{ axis: 'y', value: deadline, label: 'deadline', colour: 'red' }] : [],
      }).element,
    table(
      'Sizes',
      sizes,
      [
        { title: 'Nodes', cell: (size) => count(size.nodes) },
        ...shown.map((metric) => ({
          title: metric.label,
          cell: (/** @type {Schema.PlanResult_Size} */ size, /** @type {number} */ i) =>
            Boolean(valueOf(metric, size.summary)) &&
            metricFigure(metric, size.summary, `sizes.${i}`),
        })),
        { title: 'Remark', kind: 'remark', cell: (size) => (size.chosen ? 'chosen' : size.note) },
      ],
      (size) => size.chosen,
    ),
  );
}

/** @param {Schema.PlanPageData} page */
export function show({ result: plan, name, scenario_yaml: yaml, finding, question }) {
  const frame = {
    command: 'plan',
    title: name || 'Plan',
    version: plan.version,
    scenario: { question },
  };
  const [winner] = plan.candidates;
  if (!winner)
    return showPage(
      frame,
      h('p', { class: 'verdict alarm' }, 'No layout fits.'),
      warningList(plan.warnings),
    );
  const metrics = metricsOf(plan.candidates.map((candidate) => candidate.summary));
  const leading = leadingMetrics(metrics, plan.objective);
  const found = findingView(finding, plan.warnings, true);
  const behind = plan.given?.summary.fits ? plan.given.behind_fraction : 0;
  const { time_p05_s: low = 0, time_p95_s: high = 0, deadline_chance: odds } = winner.summary;
  return showPage(
    frame,
    found.headline,
    h(
      'p',
      {},
      h('b', {}, winner.layout.label),
      '.',
      behind > 0 && ` The scenario's own is ${percent(behind)} behind.`,
      high > low && ` Nine in ten real runs take ${seconds(low)} to ${seconds(high)}.`,
      odds !== undefined && ` The chance of meeting the deadline is ${chance(odds)}.`,
    ),
    metricTiles(leading, winner.summary, 'candidates.0'),
    found.warnings,
    budgetView(plan.budget),
    sizesView(plan, metrics),
    leadersView(plan, leading),
    phasesView(winner.result, 'candidates.0.result'),
    waterfallView(winner.result, 'candidates.0.result'),
    scenarioView([{ label: 'Show the YAML of the winner', yaml }]),
  );
}
