// Horizontal bars with their figures beside them, as elements that wrap and print.
import { h } from './dom.js';
import { percent, signed } from './format.js';
import { legend } from './legend.js';
import { largest, smallest, sum } from './numbers.js';
import { withTooltip } from './tooltip.js';

/**
 * @typedef {{label: string, colour: string, value: number}} Part
 * @typedef {{label: string, parts: Part[]}} Stack
 */

/**
 * @param {Part[]} all
 * @param {number} scale The value of the full width.
 * @param {(value: number) => string} format
 */
function stackOf(all, scale, format) {
  const parts = all.filter((part) => part.value > 0);
  const total = sum(parts.map((part) => part.value));
  const pieces = parts.map(({ label, colour, value }) => {
    const piece = h('div', { style: `width: ${(100 * value) / scale}%; --tint: var(--${colour})` });
    const share = all.length > 1 ? `, ${percent(value / total)}` : '';
    withTooltip(piece, () => [label, format(value) + share]);
    return piece;
  });
  const spoken = parts.map(({ label, value }) => `${label} ${format(value)}`).join(', ');
  return h('div', { class: 'stack', role: 'img', 'aria-label': spoken }, pieces);
}

/**
 * A total, split into its parts, with the figure of each under the bar.
 * @param {string} title
 * @param {Part[]} parts
 * @param {(value: number) => string} format
 */
export function splitBar(title, parts, format) {
  const total = sum(parts.map((part) => part.value));
  const keys = parts
    .filter((part) => part.value > 0)
    .map((part) => ({ ...part, label: `${part.label} ${format(part.value)}` }));
  return h(
    'figure',
    { class: 'split' },
    h('h3', {}, h('span', {}, title), format(total)),
    stackOf(parts, total, format),
    legend(keys),
  );
}

/**
 * One stacked bar for each row, all on one scale.
 * @param {Stack[]} rows
 * @param {(value: number) => string} format
 */
export function stackedBars(rows, format) {
  const totals = rows.map(({ parts }) => sum(parts.map((part) => part.value)));
  const scale = largest(totals);
  const cells = rows.flatMap((row, i) => [
    h('span', {}, row.label),
    stackOf(row.parts, scale, format),
    h('b', {}, format(totals[i])),
  ]);
  const keys = rows[0].parts.filter((_, i) => rows.some((row) => row.parts[i].value > 0));
  return h(
    'figure',
    { class: 'flow' },
    keys.length > 1 && legend(keys),
    h('div', { class: 'stacks' }, cells),
  );
}

/**
 * Bars to either side of zero: what adds time to the right, and what saves it to the left.
 * @param {{label: string, value: number}[]} rows
 * @param {(value: number) => string} format
 */
export function balanceBars(rows, format) {
  const values = [0, ...rows.map((row) => row.value)];
  const [low, high] = [smallest(values), largest(values)];
  const share = (/** @type {number} */ length) => `${(100 * length) / (high - low || 1)}%`;
  const cells = rows.flatMap(({ label, value }) => {
    const place = `margin-left: ${share(Math.min(value, 0) - low)}; width: ${share(Math.abs(value))}`;
    const bar = h('div', { style: `${place}; --tint: var(--${value > 0 ? 'red' : 'blue'})` });
    return [
      h('span', {}, label),
      h('div', { class: 'balance', style: `--zero: ${share(-low)}` }, bar),
      h('b', {}, signed(format)(value)),
    ];
  });
  return h('figure', { class: 'stacks' }, cells);
}
