// A sweep's figure over two of its keys. Columns that do not fit go on in a band below.
import { button } from '../lib/controls.js';
import { fill, h } from '../lib/dom.js';
import { heatLegend } from '../lib/legend.js';
import { largest, smallest } from '../lib/numbers.js';
import { tableOfCells } from '../lib/table.js';
import { heat, onThemeChange } from '../lib/theme.js';
import { onWidth } from '../lib/width.js';
import { shortfallOf, valueOf } from './metrics.js';

/** @typedef {import('./sweep_plots.js').View} View */

/**
 * Enough pixels for a cell with the longest of these.
 * @param {string[]} texts
 */
function roomFor(texts) {
  return 16 + 7.5 * largest(texts.map((text) => text.length));
}

/**
 * @param {View} view
 * @param {number | undefined} row
 */
function cellAt({ grid, metric }, row) {
  if (row === undefined) return { row, value: NaN, text: '' };
  const { summary, best } = grid.rows[row];
  const value = valueOf(metric, summary);
  const marks = `${best && metric.name === grid.sweep.objective ? '★ ' : ''}${shortfallOf(summary) ? '✕ ' : ''}`;
  return { row, value, text: Number.isFinite(value) ? marks + metric.quantity(value) : 'none' };
}

/**
 * @param {View} view
 * @param {number} width
 */
function drawHeatMap(view, width) {
  const { grid, metric, across, down } = view;
  const [columns, lines] = [grid.dimensions[across], grid.dimensions[down]];
  const cells = lines.values.map((_, y) =>
    columns.values.map((__, x) => cellAt(view, grid.moved(view.row, [across, x], [down, y]))),
  );
  const values = cells.flatMap((line) => line.map(({ value }) => value)).filter(Number.isFinite);
  const [low, high] = values.length > 0 ? [smallest(values), largest(values)] : [0, 0];
  const cellOf = (/** @type {ReturnType<typeof cellAt>} */ { row, value, text }) => {
    if (row === undefined) return h('td');
    const { fill: tint, text: ink } = heat((value - low) / (high - low) || 0);
    const style = Number.isFinite(value) ? `background: ${tint}; color: ${ink}` : '';
    const attributes = { style, 'aria-pressed': String(row === view.row), tabindex: '-1' };
    return h(
      'td',
      {},
      button(text, () => view.choose(row), attributes),
    );
  };

  const heads = Math.min(roomFor(lines.values), width / 3);
  const each = roomFor([...columns.values, ...cells.flat().map(({ text }) => text)]);
  const fitting = Math.max(Math.floor((width - heads) / each), 1);
  const bands = Math.ceil(columns.values.length / fitting);
  const inBand = Math.ceil(columns.values.length / bands);
  const bandOf = (/** @type {number} */ band) => {
    const places = Array.from({ length: inBand }, (_, i) => band * inBand + i);
    const titles = places.map((x) => h('th', { scope: 'col' }, columns.values[x]));
    return tableOfCells(
      { class: 'heat' },
      [h('td', { style: `width: ${heads}px` }), ...titles],
      cells.map((line, y) =>
        h(
          'tr',
          {},
          h('th', { scope: 'row' }, lines.values[y]),
          places.map((x) => cellOf(line[x] ?? cellAt(view, undefined))),
        ),
      ),
    );
  };
  return {
    legend: heatLegend(
      `${metric.label}, by ${lines.label} (down) and ${columns.label} (across)`,
      metric.quantity(low),
      metric.quantity(high),
    ),
    bands: Array.from({ length: bands }, (_, band) => bandOf(band)),
  };
}

/** @param {View} view */
export function heatMapOf(view) {
  const [keys, tables] = [h('div'), h('div')];
  const attributes = { class: 'scroll tall', tabindex: 0, role: 'group', 'aria-label': 'Heat map' };
  const box = h('div', attributes, tables);
  let width = innerWidth;
  const update = () => {
    const { legend, bands } = drawHeatMap(view, width);
    fill(keys, legend);
    fill(tables, bands);
  };
  onWidth(box, (next) => {
    width = next;
    update();
  });
  onThemeChange(box, update);
  return { element: h('div', { class: 'flow' }, keys, box), update };
}
