// Plots on two axes, drawn by Chart.js. The pointer or the arrow keys show a point's figures.
import { scaleFor } from './axes.js';
import { onKeys } from './controls.js';
import { fill, h } from './dom.js';
import { legend } from './legend.js';
import { clamp, largest, sum } from './numbers.js';
import { drawErrorBars, drawRules, drawSpans } from './plot_marks.js';
import { canvasBox } from './surface.js';
import { colour } from './theme.js';
import { showTooltip, withTooltip } from './tooltip.js';

/**
 * @typedef {object} Point
 * @property {number} x
 * @property {number} y NaN breaks a line.
 * @property {number} [error] Half the length of its error bar.
 * @property {string[]} [lines] Its tooltip, in place of its coordinates.
 * @property {() => void} [pick]
 *
 * @typedef {object} Series
 * @property {string} label Empty: it has no legend and no tooltips.
 * @property {string} colour
 * @property {Point[]} points
 * @property {'line' | 'dashed' | 'bar'} [draw] Unset: markers alone. Bars stack.
 * @property {keyof typeof MARKERS} [marker]
 * @property {number} [radius]
 * @property {number} [opacity]
 * @property {boolean} [clipped] Its values do not widen the axes.
 *
 * @typedef {object} Rule A labelled line across a plot.
 * @property {'x' | 'y'} axis
 * @property {number} value
 * @property {string} label
 * @property {string} [colour]
 * @property {boolean} [left] For y: the label is at the left end.
 *
 * @typedef {object} Plot
 * @property {import('./axes.js').Axis} x
 * @property {import('./axes.js').Axis} y
 * @property {Series[]} series The first is in front.
 * @property {Rule[]} [rules]
 * @property {{from: number, to: number, label: string, colour: string}[]} [spans] Shaded, along x.
 * @property {boolean} [touching] Bars have no gaps.
 */

const MARKERS = /** @type {const} */ ({
  dot: 'circle',
  diamond: 'rectRot',
  triangle: 'triangle',
  square: 'rect',
  cross: 'crossRot',
  ring: 'circle',
});

/**
 * A shape to go with the colour of the series with this index.
 * @param {number} index
 */
export function markerOf(index) {
  const shapes = /** @type {const} */ (['dot', 'diamond', 'triangle', 'square', 'cross']);
  return shapes[index % shapes.length];
}

/**
 * Marks points as chosen.
 * @param {Point[]} points
 * @param {number} radius
 * @returns {Series}
 */
export function ringAround(points, radius, label = '') {
  return { label, colour: 'ink', marker: 'ring', radius, points };
}

/**
 * @param {Series} series
 * @param {Plot} plot
 * @returns {import('chart.js').ChartDataset<'line' | 'bar'>}
 */
function datasetOf(series, plot) {
  const tint = colour(series.colour, series.opacity);
  const data = series.points.map(({ x, y }) => ({ x, y }));
  if (series.draw === 'bar') {
    const barPercentage = plot.touching ? 0.94 : 0.75;
    const maxBarThickness = plot.touching ? undefined : 90;
    return {
      type: 'bar',
      data,
      backgroundColor: tint,
      categoryPercentage: 1,
      barPercentage,
      maxBarThickness,
    };
  }
  const outlined = series.marker === 'ring' || series.marker === 'cross';
  return {
    type: 'line',
    data,
    clip: series.marker ? 14 : 2,
    showLine: Boolean(series.draw),
    borderColor: tint,
    borderWidth: 2,
    borderJoinStyle: 'round',
    borderDash: series.draw === 'dashed' ? [6, 4] : [],
    pointStyle: MARKERS[series.marker ?? 'dot'],
    pointRadius: series.marker ? (series.radius ?? (series.marker === 'dot' ? 3.5 : 4.5)) : 0,
    pointBackgroundColor: outlined ? 'transparent' : tint,
    pointBorderWidth: outlined ? 2 : 0,
  };
}

/**
 * @param {Plot} plot
 * @param {'x' | 'y'} name
 * @param {number} room
 */
function scaleOptions(plot, name, room) {
  const bars = plot.series.filter((series) => series.draw === 'bar');
  const points = plot[name].range
    ? []
    : plot.series.flatMap((one) => (one.clipped ? [] : one.points));
  const values = points.flatMap(({ x, y, error = 0 }) =>
    name === 'x' ? x : [y - error, y + error],
  );
  if (name === 'y' && bars.length > 0) {
    values.push(largest(bars[0].points.map((_, i) => sum(bars.map((bar) => bar.points[i].y)))));
  }
  for (const rule of plot.rules ?? []) if (rule.axis === name) values.push(rule.value);
  const { title, min, max, ticks } = scaleFor(plot[name], values, room);
  return {
    type: plot[name].log ? 'logarithmic' : 'linear',
    min,
    max,
    offset: false,
    stacked: bars.length > 0,
    title: { display: true, text: title, color: colour('muted') },
    grid: {
      offset: false,
      drawOnChartArea: name === 'y' || bars.length === 0,
      color: colour('line', 0.7),
      borderColor: colour('grey'),
      tickLength: 5,
    },
    afterBuildTicks(/** @type {import('chart.js').Scale} */ scale) {
      scale.ticks = ticks.map(({ value }) => ({ value }));
    },
    afterTickToLabelConversion(/** @type {import('chart.js').Scale} */ scale) {
      scale.ticks.forEach((tick, i) => (tick.label = ticks[i].label));
    },
    ticks: {
      callback: () => '',
      color: colour('muted'),
      autoSkip: false,
      maxRotation: 40,
      padding: 4,
    },
  };
}

/**
 * @param {Plot} plot
 * @param {number} width
 * @param {number} height
 */
function optionsOf(plot, width, height) {
  const scales = {
    x: scaleOptions(plot, 'x', Math.floor(width / 80)),
    y: scaleOptions(plot, 'y', Math.floor(height / 42)),
  };
  return /** @type {import('chart.js').ChartOptions} */ ({
    responsive: false,
    maintainAspectRatio: false,
    animation: false,
    events: [],
    layout: { padding: { top: plot.rules?.length ? 26 : 14, right: 14 } },
    plugins: { legend: { display: false }, tooltip: { enabled: false } },
    scales,
  });
}

/**
 * The points that have tooltips, and where they are.
 * @param {import('chart.js').Chart} chart
 * @param {Plot} plot
 */
function targetsOf(chart, plot) {
  return plot.series.flatMap((series, index) => {
    const { data } = chart.getDatasetMeta(index);
    if (!series.label) return [];
    return series.points.flatMap((point, i) => {
      const { x, y } = data[i];
      return Number.isFinite(point.y) && y <= chart.chartArea.bottom + 1
        ? [{ series, point, x, y }]
        : [];
    });
  });
}

/**
 * @param {HTMLElement} element
 * @param {() => ReturnType<typeof targetsOf>} targets
 * @param {(series: Series, point: Point) => string[]} describe
 */
function makeInteractive(element, targets, describe) {
  /** @type {ReturnType<typeof targetsOf>[number] | undefined} */
  let current;
  let place = -1;
  withTooltip(element, (x, y) => {
    let nearest = 60;
    current = undefined;
    for (const target of targets()) {
      const distance = Math.hypot(
        target.x - x,
        (target.y - y) / (target.series.draw === 'bar' ? 8 : 1),
      );
      if (distance < nearest) [current, nearest] = [target, distance];
    }
    element.style.cursor = current?.point.pick ? 'pointer' : '';
    return current && describe(current.series, current.point);
  });
  const move = (/** @type {number} */ by) => {
    const all = targets();
    place = clamp(place + by, 0, all.length - 1);
    current = all[place];
    if (current)
      showTooltip(element, current.x, current.y, describe(current.series, current.point));
  };
  const pick = () => current?.point.pick?.();
  element.tabIndex = 0;
  element.addEventListener('click', pick);
  onKeys(element, { ArrowRight: () => move(1), ArrowLeft: () => move(-1), Enter: pick });
}

/**
 * @param {string} label What it shows, for those who cannot see it.
 * @param {Plot} plot
 * @param {number} [height]
 */
export function plotOf(label, plot, height = 300) {
  /** @type {import('chart.js').Chart | undefined} */
  let chart;
  const box = canvasBox(label, (canvas, width) => {
    Chart.defaults.font.family = getComputedStyle(document.body).fontFamily;
    chart ??= new Chart(canvas, {
      type: 'line',
      data: { datasets: [] },
      options: { responsive: false, animation: false, maintainAspectRatio: false },
      plugins: [
        {
          id: 'marks',
          beforeDatasetsDraw(drawn) {
            if (drawn.data.datasets.length > 0) drawSpans(drawn, plot);
          },
          afterDatasetsDraw(drawn) {
            if (drawn.data.datasets.length === 0) return;
            drawErrorBars(drawn, plot);
            drawRules(drawn, plot);
          },
        },
      ],
    });
    if (chart.width !== width || chart.height !== height) {
      chart.data.datasets = [];
      chart.resize(width, height);
    }
    chart.data.datasets = plot.series.map((series) => datasetOf(series, plot));
    chart.options = optionsOf(plot, width, height);
    chart.update('none');
  });
  box.element.style.height = `${height}px`;
  makeInteractive(
    box.element,
    () => (chart ? targetsOf(chart, plot) : []),
    (series, { x, y, lines }) =>
      lines ?? [
        series.label,
        `${plot.x.title}: ${plot.x.quantity(x)}`,
        `${plot.y.title}: ${plot.y.quantity(y)}`,
      ],
  );

  const keys = h('div');
  const update = (/** @type {Plot} */ next) => {
    plot = next;
    const named = plot.series.filter((series) => series.label);
    const shapeOf = (/** @type {Series} */ series) => series.marker ?? series.draw;
    fill(keys, named.length > 1 && legend(named.map((one) => ({ ...one, shape: shapeOf(one) }))));
    box.redraw();
  };
  update(plot);
  return { element: h('figure', {}, keys, box.element), update };
}
