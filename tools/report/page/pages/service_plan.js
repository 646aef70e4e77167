// The page of `plan` for a service: the winner, its margins, and why the others lose.
import { card, figure, h, note } from '../lib/dom.js';
import { count, counted, percent } from '../lib/format.js';
import { findingView, showPage } from '../lib/frame.js';
import { plotOf, ringAround } from '../lib/plot.js';
import { table } from '../lib/table.js';
import {
  axisOf,
  leadingMetrics,
  metricFigure,
  metricsOf,
  metricTiles,
  pickMetrics,
  valueOf,
} from '../views/metrics.js';
import { scenarioView } from '../views/scenario.js';

/**
 * @typedef {import('../views/metrics.js').Metric} Metric
 * @typedef {Schema.ServicePlanResult_Candidate & {place: string, path: string}} Row
 */

/**
 * @param {Schema.ServicePlanResult} plan
 * @param {Row[]} rows
 * @param {Metric[]} metrics
 */
function leadersView({ search, pinned }, rows, metrics) {
  return card(
    {
      name: 'Leaders',
      title: 'The leading layouts',
      lead: 'The margin is the capacity that the load leaves. "If slow" says whether the limits hold at the slow end of the error band.',
    },
    table(
      'Layouts',
      rows,
      [
        { title: '', kind: 'text', cell: (row) => row.place },
        { title: 'Layout', kind: 'remark', cell: (row) => row.layout.label },
        ...metrics.map((metric) => ({
          title: metric.label,
          cell: (/** @type {Row} */ row) => metricFigure(metric, row.summary, row.path),
        })),
        {
          title: 'Margin',
          cell: ({ capacity_margin_fraction: margin, path }) =>
            margin !== undefined && figure(`${path}.capacity_margin_fraction`, margin, percent),
        },
        {
          title: 'If slow',
          kind: 'text',
          cell: ({ holds_at_slow_end: holds }) =>
            holds !== undefined && (holds ? 'holds' : 'fails'),
        },
      ],
      (_, i) => i === 0,
    ),
    rows.map(({ place, loses_because: why }) => why && note(`${place}: ${why}`)),
    note(
      `Of ${counted(search.layouts, 'layout')}, ${count(search.too_large)} were ruled out by memory, ${count(search.pruned)} by capacity or latency, ${count(search.failed)} could not run and ${count(search.simulated)} were simulated.`,
      pinned.length > 0 && ` Held fixed: ${pinned.join(', ')}.`,
    ),
  );
}

/**
 * @param {Row[]} rows
 * @param {Metric[]} metrics The two axes.
 */
function tradeView(rows, [x, y]) {
  if (rows.length < 2 || !y) return undefined;
  const pointsOf = (/** @type {Row[]} */ some) =>
    some.map(({ summary, place, layout }) => ({
      x: valueOf(x, summary),
      y: valueOf(y, summary),
      lines: [`${place}: ${layout.label}`],
    }));
  return card(
    {
      name: 'Trade',
      title: 'What more money buys',
      lead: 'The leaders. The ring marks the first.',
    },
    plotOf('Latency against the cost of an hour', {
      x: axisOf(x),
      y: { ...axisOf(y), fromZero: true },
      series: [
        ringAround(pointsOf(rows.slice(0, 1)), 9),
        { label: 'Leaders', colour: 'blue', marker: 'dot', points: pointsOf(rows) },
      ],
    }).element,
  );
}

/** @param {Schema.ServicePlanPageData} page */
export function show({ result: plan, name, scenario_yaml: yaml, finding, question }) {
  const [winner] = plan.candidates;
  const leaders = plan.candidates.map((candidate, i) => ({
    ...candidate,
    place: String(i + 1),
    path: `candidates.${i}`,
  }));
  const given = plan.given ? [{ ...plan.given, place: 'Given', path: 'given' }] : [];
  const metrics = metricsOf(leaders.map((row) => row.summary));
  const objective = plan.objective === 'energy' ? 'unit_energy' : 'hourly_cost';
  const columns = [objective, 'accelerators', 'ttft_p99', 'tpot_p99', 'attainment', 'availability'];
  const found = findingView(finding, plan.warnings, true);
  return showPage(
    { command: 'plan', title: name || 'Plan', version: plan.version, scenario: { question } },
    found.headline,
    h('p', {}, h('b', {}, winner.layout.label)),
    metricTiles(leadingMetrics(metrics, objective), winner.summary, 'candidates.0'),
    found.warnings,
    leadersView(plan, [...leaders, ...given], pickMetrics(metrics, columns)),
    tradeView(leaders, pickMetrics(metrics, ['hourly_cost', 'latency_p99'])),
    scenarioView([{ label: 'Show the YAML of the winner', yaml }]),
  );
}
