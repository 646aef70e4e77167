// The plots of a whole sweep: lines, and the Pareto front.
import { capitalised, plain } from '../lib/format.js';
import { largest, smallest } from '../lib/numbers.js';
import { markerOf, ringAround } from '../lib/plot.js';
import { SERIES_COLOURS } from '../lib/theme.js';
import { axisOf, shortfallOf, valueOf } from './metrics.js';

/**
 * @typedef {import('./metrics.js').Metric} Metric
 * @typedef {import('../lib/plot.js').Series} Series
 * @typedef {object} View
 * @property {import('./sweep_grid.js').Grid} grid
 * @property {number} row The chosen one.
 * @property {Metric} metric
 * @property {number} across The dimension along the x axis.
 * @property {number} down The dimension of the series, or -1.
 * @property {(row: number) => void} choose
 */

/** @type {Record<string, number | undefined>} */
const SECONDS_IN = { ns: 1e-9, us: 1e-6, ms: 1e-3, s: 1, min: 60, h: 3600, d: 86400, y: 31536000 };

/**
 * Values stand to scale if they are numbers of one kind, and otherwise side by side.
 * @param {import('./sweep_grid.js').Dimension} dimension
 */
function placeValues({ label, values }) {
  const parsed = values.map((value) => /^(\d+\.?\d*(?:e[+-]?\d+)?) ?([^\d\s,]*)$/.exec(value));
  const units = parsed.map((match) => match?.[2] ?? '');
  const times = units.every((unit) => SECONDS_IN[unit] !== undefined);
  const toScale =
    values.length > 1 && parsed.every(Boolean) && (times || new Set(units).size === 1);
  const xs = parsed.map((match, i) =>
    toScale ? Number(match?.[1]) * (times ? (SECONDS_IN[units[i]] ?? 1) : 1) : i,
  );
  const [low, high] = [smallest(xs), largest(xs)];
  const middle = [...xs].sort((a, b) => a - b)[xs.length >> 1];
  const log = toScale && low > 0 && high >= 8 * low && middle < 0.4 * (low + high);
  const margin = toScale ? (high - low) / 30 || 1 : 0.4;
  const ticks = values.map((text, i) => ({
    value: xs[i],
    label: text.length > 24 ? `${text.slice(0, 23)}…` : text,
  }));
  ticks.sort((a, b) => a.value - b.value);
  /** @type {import('../lib/axes.js').Axis} */
  const axis = {
    title: label,
    quantity: plain,
    log,
    ticks,
    range: log ? undefined : [low - margin, high + margin],
  };
  return { xs, axis };
}

/**
 * The closed forms that predict a metric.
 * @param {Metric} metric
 * @returns {{label: string, draw: 'line' | 'dashed', of: (result: Schema.Result) => number | undefined}[]}
 */
export function formsFor({ name, label }) {
  if (label === 'Step time')
    return [
      { label: 'Fleet Law', draw: 'dashed', of: ({ step }) => step.fleet_law?.time_s || undefined },
    ];
  if (name !== 'goodput') return [];
  const failing = (/** @type {Schema.Result} */ { run }) =>
    run?.system_mtbf_s && !run.replicas ? run : undefined;
  return [
    { label: 'Daly (exact)', draw: 'line', of: (result) => failing(result)?.daly.goodput },
    {
      label: 'Young-Daly (first order)',
      draw: 'dashed',
      of: (result) => failing(result)?.young_daly.goodput,
    },
  ];
}

/**
 * @param {View} view
 * @param {number} row
 * @param {Metric[]} metrics
 */
function describe({ grid, choose }, row, metrics) {
  const { summary } = grid.rows[row];
  const figures = metrics.map(
    (metric) => `${metric.label}: ${metric.quantity(valueOf(metric, summary))}`,
  );
  return {
    lines: [
      ...figures,
      ...grid.settingsOf(row),
      ...(summary?.fits ? [] : ['Does not fit in memory']),
      ...(summary?.shortfall ? [capitalised(summary.shortfall)] : []),
    ],
    pick: () => choose(row),
  };
}

/**
 * @param {View} view
 * @returns {import('../lib/plot.js').Plot}
 */
export function linesPlot(view) {
  const { grid, row, metric, across, down } = view;
  const { xs, axis } = placeValues(grid.dimensions[across]);
  const lineThrough = (/** @type {number | undefined} */ through) =>
    xs
      .flatMap((x, place) => {
        const at = through === undefined ? undefined : grid.moved(through, [across, place]);
        if (at === undefined) return [];
        const { summary, result } = grid.rows[at];
        const error = {
          time: summary?.time_ci95_s,
          wait: summary?.stable ? summary.wait_ci95_s : undefined,
          goodput: result?.run?.goodput.ci95 ?? result?.fleet?.goodput_ci95,
        }[metric.name];
        return [
          { x, y: valueOf(metric, summary), error, row: at, ...describe(view, at, [metric]) },
        ];
      })
      .sort((a, b) => a.x - b.x);

  // More lines than colours could not be told apart, and the heat map shows them all.
  const others = grid.dimensions[down]?.values ?? [];
  const lines =
    others.length > 0 && others.length <= SERIES_COLOURS.length
      ? others.map((value, place) => ({
          label: others.every((one) => /^\d/.test(one))
            ? `${grid.dimensions[down].label.split('.').at(-1)} ${value}`
            : value,
          points: lineThrough(grid.moved(row, [down, place])),
        }))
      : [{ label: 'Simulated', points: lineThrough(row) }];
  const chosen = lineThrough(row);
  const tooLarge = lines
    .flatMap((line) => line.points)
    .filter((point) => grid.rows[point.row].summary && shortfallOf(grid.rows[point.row].summary));
  const hasLimits = grid.rows.some(({ summary }) => summary?.shortfall !== undefined);
  const forms = formsFor(metric).map(({ of, ...look }) => ({
    ...look,
    colour: look.draw === 'line' ? 'grey' : 'ink',
    clipped: metric.name === 'goodput',
    points: chosen.flatMap(({ x, row: at }) => {
      const { result } = grid.rows[at];
      const y = result && of(result);
      return y === undefined ? [] : [{ x, y }];
    }),
  }));
  /** @type {Series[]} */
  const series = [
    ringAround(
      chosen.filter((point) => point.row === row),
      11,
    ),
    ...lines.map((line, i) => ({
      ...line,
      colour: SERIES_COLOURS[i],
      draw: /** @type {const} */ ('line'),
      marker: markerOf(i),
      // Those behind are larger, so that lines which coincide can both be seen.
      radius: i === 0 ? 3.5 : 6.5,
    })),
    {
      label: hasLimits ? 'Falls short' : 'Does not fit',
      colour: 'red',
      marker: 'cross',
      radius: 9,
      points: tooLarge,
    },
    ...forms,
  ];
  const ys = lines.flatMap((line) => line.points.map(({ y }) => y)).filter(Number.isFinite);
  // Near saturation, waits differ by orders of magnitude.
  const log = metric.name.startsWith('wait') && smallest(ys) > 0 && largest(ys) > 30 * smallest(ys);
  const y = { ...axisOf(metric), log, fromZero: !log && smallest(ys) < largest(ys) / 3 };
  return { x: axis, y, series: series.filter((one) => one.points.length > 0) };
}

/**
 * @param {View} view
 * @param {Metric[]} metrics Those of the front. The first two are the axes.
 * @returns {import('../lib/plot.js').Plot}
 */
export function paretoPlot(view, metrics) {
  const [x, y] = metrics;
  const points = view.grid.rows.flatMap(({ summary, pareto }, row) =>
    !shortfallOf(summary)
      ? [
          {
            x: valueOf(x, summary),
            y: valueOf(y, summary),
            row,
            pareto,
            ...describe(view, row, metrics),
          },
        ]
      : [],
  );
  return {
    x: axisOf(x),
    y: axisOf(y),
    series: [
      ringAround(
        points.filter((point) => point.row === view.row),
        9,
      ),
      {
        label: 'Pareto front',
        colour: 'blue',
        marker: 'diamond',
        radius: 6,
        draw: metrics.length === 2 ? 'line' : undefined,
        points: points.filter((point) => point.pareto).sort((a, b) => a.x - b.x),
      },
      {
        label: 'Beaten by another point',
        colour: 'grey',
        marker: 'dot',
        points: points.filter((point) => !point.pareto),
      },
    ],
  };
}
