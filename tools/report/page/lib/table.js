// A table that scrolls within its card.
import { h } from './dom.js';

const MOST_ROWS_IN_SIGHT = 32;

/**
 * @template Row
 * @typedef {object} Column
 * @property {string} title
 * @property {(row: Row, index: number) => import('./dom.js').Child | import('./dom.js').Child[]} cell
 * @property {'text' | 'prose'} [kind] Unset: figures. Prose wraps.
 */

/**
 * @template Row
 * @param {string} label
 * @param {Row[]} rows
 * @param {(Column<Row> | false | undefined)[]} columns
 * @param {(row: Row, index: number) => boolean} [isChosen]
 */
export function table(label, rows, columns, isChosen = () => false) {
  const shown = columns.filter((column) => typeof column === 'object');
  const titles = shown.map(({ title, kind }) =>
    h('th', { scope: 'col', class: kind && 'text' }, title),
  );
  const lines = rows.map((row, i) =>
    h(
      'tr',
      { class: isChosen(row, i) ? 'chosen' : undefined },
      shown.map(({ cell, kind }) => h('td', { class: kind }, cell(row, i))),
    ),
  );
  return h(
    'div',
    {
      class: rows.length > MOST_ROWS_IN_SIGHT ? 'scroll tall' : 'scroll',
      tabindex: 0,
      role: 'group',
      'aria-label': label,
    },
    h('table', {}, h('thead', {}, h('tr', {}, titles)), h('tbody', {}, lines)),
  );
}
