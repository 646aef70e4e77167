// The reader's choices on a sweep's page, which a site hands on to the next. They go by name, so
// each holds for as long as the next sweep has its key, value or figure.
import { keep, kept } from '../lib/host.js';

/** @typedef {import('./sweep_plots.js').View} View */

/**
 * @param {View} view
 * @param {number} dimension
 */
export function plotAgainst(view, dimension) {
  if (dimension === view.down) view.down = view.across;
  view.across = dimension;
}

/** @param {View} view */
export function keepPoint({ grid, row }) {
  const point = grid.dimensions.map(({ label, values, placeOf }) => [label, values[placeOf[row]]]);
  keep('sweep point', Object.fromEntries(point));
}

/** @param {View} view */
export function keepAxes({ grid, metric, across }) {
  keep('sweep axes', { figure: metric.name, against: grid.dimensions[across].label });
}

/**
 * @param {View} view
 * @param {import('./metrics.js').Metric[]} figures
 */
export function restoreChoices(view, figures) {
  const { grid } = view;
  const point = Object(kept('sweep point'));
  const { figure, against } = Object(kept('sweep axes'));
  view.metric = figures.find(({ name }) => name === figure) ?? view.metric;
  grid.dimensions.forEach(({ label, values }, dimension) => {
    view.row = grid.moved(view.row, [dimension, values.indexOf(point[label])]) ?? view.row;
    if (label === against) plotAgainst(view, dimension);
  });
}
