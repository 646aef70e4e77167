// A table that fits its card: where the columns do not, each row lists its cells under their
// titles. Empty columns are left out.
import { h } from './dom.js';
import { onWidth } from './width.js';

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

/** @param {Element} box */
function fit(box) {
  box.classList.remove('listed');
  box.classList.toggle('listed', box.scrollWidth > box.clientWidth);
}

/** Gives new tables their height at once, and not only before they are painted. */
export function fitTables() {
  document.querySelectorAll('.rows:not(.listed)').forEach(fit);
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
      cells: rows.map((row, i) =>
        h('td', { class: column.kind, 'data-title': column.title }, column.cell(row, i)),
      ),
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
  const element = h(
    'div',
    {
      class: rows.length > MOST_ROWS_IN_SIGHT ? 'scroll rows tall' : 'scroll rows',
      tabindex: 0,
      role: 'group',
      'aria-label': label,
    },
    tableOfCells({}, titles, lines),
  );
  onWidth(element, () => fit(element));
  return element;
}
