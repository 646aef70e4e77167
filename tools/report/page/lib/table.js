// A table that scrolls within its card. Empty columns are left out.
import { h } from './dom.js';

const MOST_ROWS_IN_SIGHT = 32;

/**
 * @template Row
 * @typedef {object} Column
 * @property {string} title
 * @property {(row: Row, index: number) => import('./dom.js').Child | import('./dom.js').Child[]} cell
 * @property {'text' | 'prose' | 'remark'} [kind] Unset: figures. Prose wraps; so does a remark,
 * which is wider.
 */

/**
 * @param {Record<string, string>} attributes
 * @param {HTMLElement[]} titles
 * @param {HTMLElement[]} lines
 */
export function tableOfCells(attributes, titles, lines) {
  return h('table', attributes, h('thead', {}, h('tr', {}, titles)), h('tbody', {}, lines));
}

/**
 * @template Row
 * @param {string} label
 * @param {Row[]} rows
 * @param {(Column<Row> | false | undefined)[]} columns
 * @param {(row: Row, index: number) => boolean} [isChosen]
 */
export function table(label, rows, columns, isChosen = () => false) {
  const shown = columns
    .filter((column) => typeof column === 'object')
    .map((column) => ({
      ...column,
      cells: rows.map((row, i) => h('td', { class: column.kind }, column.cell(row, i))),
    }))
    .filter(({ cells }) => cells.some((cell) => cell.textContent));
  const titles = shown.map(({ title, kind }) =>
    h('th', { scope: 'col', class: kind && 'text' }, title),
  );
  const lines = rows.map((row, i) =>
    h(
      'tr',
      { class: isChosen(row, i) ? 'chosen' : undefined },
      shown.map(({ cells }) => cells[i]),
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
    tableOfCells({}, titles, lines),
  );
}
