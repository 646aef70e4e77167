// The page of `sweep`: sliders choose among the points, and every picture follows.
import { choice, controls, slider } from '../lib/controls.js';
import { card, figure, fill, h, note, pair, tile } from '../lib/dom.js';
import { count, counted, percent, seconds } from '../lib/format.js';
import { findingView, listSections, showPage, warningList } from '../lib/frame.js';
import { inPlace } from '../lib/in_place.js';
import { plotOf } from '../lib/plot.js';
import { table } from '../lib/table.js';
import { SERIES_COLOURS } from '../lib/theme.js';
import { congestionViews } from '../views/congestion.js';
import { fabricView, heatScaleFor } from '../views/fabric.js';
import { fleetLawView } from '../views/fleet_law.js';
import { nodeTimeView, unservedView, waitsView } from '../views/fleet_tables.js';
import {
  isFleet,
  isService,
  leadingMetrics,
  metricFigure,
  metricsOf,
  metricTiles,
  pickMetrics,
  shortfallOf,
  spoken,
} from '../views/metrics.js';
import { scenarioView } from '../views/scenario.js';
import { keepAxes, keepPoint, plotAgainst, restoreChoices } from '../views/sweep_choices.js';
import { Grid } from '../views/sweep_grid.js';
import { heatMapOf } from '../views/sweep_heat_map.js';
import { formsFor, linesPlot, paretoPlot } from '../views/sweep_plots.js';
import { sitesView } from '../views/sites.js';
import { timelineView } from '../views/timeline.js';
import { waterfallView } from '../views/waterfall.js';

/**
 * @typedef {import('../views/metrics.js').Metric} Metric
 * @typedef {import('../views/sweep_plots.js').View} View
 * @typedef {{element: HTMLElement, update: () => void}} Follower
 */

const MOST_ROWS_LISTED = 1000;

/**
 * @param {() => import('../lib/dom.js').Child[]} build
 * @returns {Follower}
 */
function rebuilt(build) {
  const element = h('div', { class: 'flow' });
  return { element, update: () => fill(element, build()) };
}

/**
 * @param {View} view
 * @returns {Follower}
 */
function slidersOf(view) {
  const { grid } = view;
  const sliders = grid.dimensions.map(({ label, values, placeOf }, dimension) =>
    // A shard lacks some points, and then any with the wanted value will do.
    slider(label, values, (place) =>
      view.choose(grid.moved(view.row, [dimension, place]) ?? placeOf.indexOf(place)),
    ),
  );
  return {
    element: h(
      'div',
      { class: 'card sliders' },
      sliders.map((one) => one.element),
    ),
    update: () => grid.placeOf(view.row).forEach((place, i) => sliders[i].set(place)),
  };
}

/**
 * @param {View} view
 * @param {Metric[]} metrics
 * @returns {Follower}
 */
function trendOf(view, metrics) {
  const { dimensions } = view.grid;
  const lines = plotOf('The chosen figure against the settings', linesPlot(view), 320);
  const map = view.down < 0 ? undefined : heatMapOf(view);
  const lead = h('span');
  const update = () => {
    const { length } = dimensions[view.down]?.values ?? [];
    const each = length > 1 && length <= SERIES_COLOURS.length;
    fill(
      lead,
      each && `One line for each value of ${dimensions[view.down].label}. `,
      'The ring marks the chosen point.',
      each && formsFor(view.metric).length > 0 && ' Closed forms follow its line.',
    );
    lines.update(linesPlot(view));
    map?.update();
  };
  const choices = controls(
    choice(
      'Figure',
      metrics.map((metric) => metric.label),
      metrics.findIndex(({ name }) => name === view.metric.name),
      (i) => {
        view.metric = metrics[i];
        keepAxes(view);
        update();
      },
    ),
    dimensions.length > 1 &&
      choice(
        'Against',
        dimensions.map((dimension) => dimension.label),
        view.across,
        (i) => {
          plotAgainst(view, i);
          keepAxes(view);
          update();
        },
      ),
  );
  return {
    element: card(
      { name: 'Trend', title: 'How the answer moves', lead },
      choices,
      lines.element,
      map?.element,
    ),
    update,
  };
}

/**
 * @param {View} view
 * @param {Metric[]} metrics
 * @returns {Follower | undefined}
 */
function paretoOf(view, metrics) {
  const front = view.grid.rows.filter((row) => row.pareto).length;
  if (metrics.length < 2 || front === 0) return undefined;
  const plot = plotOf('The Pareto front', paretoPlot(view, metrics));
  const names = metrics.map(spoken).join(' and ');
  const lead =
    front === 1
      ? `There is nothing to trade: one point is the best in ${names}.`
      : `No other point beats these ${count(front)} in ${names} at once.`;
  return {
    element: card({ name: 'Pareto front', title: 'The Pareto front', lead }, plot.element),
    update: () => plot.update(paretoPlot(view, metrics)),
  };
}

/**
 * What explains a point's answer, as far as it applies.
 * @param {Schema.Result} result
 * @param {number} row
 * @param {string} objective Which has its tile already.
 */
function detailTiles({ step, run }, row, objective) {
  const path = `rows.${row}.result`;
  const interval = run?.young_daly.interval_s;
  if (!step) return [];
  const law = step.fleet_law?.time_s;
  return [
    run?.system_mtbf_s && interval
      ? tile(
          'Young-Daly interval',
          figure(`${path}.run.young_daly.interval_s`, interval, seconds),
          `MTBF ${seconds(run.replicas?.state_mtbf_s ?? run.system_mtbf_s)}`,
        )
      : undefined,
    step.bubble_fraction > 0 &&
      objective !== 'bubble' &&
      tile(
        'Pipeline bubble',
        figure(`${path}.step.bubble_fraction`, step.bubble_fraction, percent),
      ),
    law
      ? tile('Step time by the Fleet Law', figure(`${path}.step.fleet_law.time_s`, law, seconds))
      : undefined,
  ];
}

/**
 * @param {Schema.SweepPageData} page
 * @param {number} row
 */
function picturesOf({ result: { rows }, pictures }, row) {
  const { result } = rows[row];
  if (!result) return [];
  if (isService(rows[row].summary)) return [note(result.serving.bound_explanation)];
  const path = `rows.${row}.result`;
  if (isFleet(rows[row].summary))
    return [unservedView, waitsView, nodeTimeView].map((of) => of(result.fleet, `${path}.fleet`));
  const picture = pictures.find((one) => one.rows.includes(row));
  const scale = heatScaleFor(pictures.map((one) => one.fabric));
  const pipelined = picture !== undefined && picture.timeline.lanes.length > 1;
  const timeline = picture && timelineView(picture.timeline, result.step, `${path}.step`);
  return [
    pipelined && timeline,
    sitesView(result.sites, `${path}.sites`),
    ...(result.network ? congestionViews(result.network, `${path}.network`) : []),
    picture && fabricView(picture.fabric, result.network, { scale, path: `${path}.network` }),
    !pipelined && timeline,
    !picture &&
      pictures.length > 0 &&
      note(
        'This sweep is too large to draw every step. Only the best point has its timeline and its fabric.',
      ),
    pair(
      waterfallView(result, path),
      pictures.length > 0 && fleetLawView(result.step, `${path}.step`),
    ),
  ];
}

/**
 * @param {Schema.SweepResult} sweep
 * @param {Metric[]} metrics
 */
function rowsView({ keys, rows }, metrics) {
  const all = rows.map((row, index) => ({ ...row, index }));
  const listed = all.filter((row) => row.index < MOST_ROWS_LISTED || row.best);
  const remark = (/** @type {Schema.SweepResult_Row} */ row) =>
    row.error ??
    (row.summary && !shortfallOf(row.summary)
      ? [
          row.best && 'best',
          row.pareto && 'Pareto',
          row.summary.memory_verdict === 'tight' && 'tight',
          row.summary.near_saturation && 'near saturation',
        ]
          .filter(Boolean)
          .join(', ')
      : shortfallOf(row.summary));
  return card(
    {
      name: 'Points',
      title: 'Every point',
      lead:
        listed.length < all.length &&
        `The first ${count(MOST_ROWS_LISTED)} and the best. --csv has them all.`,
    },
    table(
      'Points',
      listed,
      [
        ...keys.map((key, i) => ({
          title: key,
          kind: /** @type {const} */ ('text'),
          cell: (/** @type {Schema.SweepResult_Row} */ row) => row.values[i],
        })),
        ...metrics.map((metric) => ({
          title: metric.label,
          cell: (/** @type {(typeof all)[number]} */ row) =>
            metricFigure(metric, row.summary, `rows.${row.index}`),
        })),
        { title: 'Remark', kind: 'remark', cell: remark },
      ],
      (row) => row.best,
    ),
  );
}

/** @param {Schema.SweepPageData} page */
export function show(page) {
  const sweep = page.result;
  const best = sweep.rows.findIndex((row) => row.best);
  // A question is the reader's to answer, and the best by one figure is seldom its answer.
  const ranks = page.question === '';
  if (!ranks) for (const row of sweep.rows) Object.assign(row, { best: false, pareto: false });
  const grid = new Grid(sweep);
  const metrics = metricsOf(sweep.rows.flatMap((row) => row.summary ?? []));
  const leading = leadingMetrics(metrics, sweep.objective);
  const frame = {
    command: 'sweep',
    title: sweep.name || 'Sweep',
    version: sweep.version,
    scenario: { question: page.question },
    about: [`${counted(sweep.rows.length, 'point')}. ${page.description}`],
  };
  const found = findingView(page.finding, sweep.warnings, best >= 0);
  const opening = [ranks && found.headline, found.warnings];
  if (metrics.length === 0 || grid.dimensions.length === 0)
    return showPage(frame, opening, rowsView(sweep, leading));

  const sizes = grid.dimensions.map(({ values }) => values.length);
  const across = sizes.indexOf(Math.max(...sizes));
  /** @type {View} */
  const view = {
    grid,
    row: ranks ? Math.max(best, 0) : 0,
    metric: leading[0] ?? metrics[0],
    across,
    down: sizes.findIndex((_, i) => i !== across),
    choose,
  };
  const figures = pickMetrics(metrics, [sweep.objective, ...metrics.map((metric) => metric.name)]);
  restoreChoices(view, figures);
  const sliders = slidersOf(view);
  const answer = rebuilt(() => {
    const { summary, result, error } = sweep.rows[view.row];
    if (!summary) return [warningList([`This point is impossible. ${error}`])];
    return [
      metricTiles(
        leading,
        summary,
        `rows.${view.row}`,
        result && detailTiles(result, view.row, sweep.objective),
      ),
      result?.step?.fleet_law?.differs_because.length
        ? note(
            `The step differs from the Fleet Law because ${result.step.fleet_law.differs_because.join('; ')}.`,
          )
        : undefined,
      summary.shortfall && warningList([`This point cannot be the best: ${summary.shortfall}.`]),
      warningList(result?.warnings ?? (summary.fits ? [] : ['This point does not fit in memory.'])),
    ];
  });
  const followers = [
    sliders,
    answer,
    trendOf(view, figures),
    rebuilt(() => picturesOf(page, view.row)),
    ranks ? paretoOf(view, pickMetrics(metrics, sweep.pareto_metrics)) : undefined,
  ].flatMap((follower) => follower ?? []);
  const update = () => followers.forEach((follower) => follower.update());
  /** @param {number} row */
  function choose(row) {
    view.row = row;
    keepPoint(view);
    inPlace(sliders.element, update);
    listSections();
  }
  update();
  const ofYaml =
    best < 0 ? 'one point' : ranks ? 'the best point' : grid.settingsOf(best).join(' and ');
  return showPage(
    frame,
    opening,
    followers.map((follower) => follower.element),
    rowsView(sweep, leading),
    scenarioView([{ label: `Show the YAML of ${ofYaml}`, yaml: page.scenario_yaml }]),
  );
}
