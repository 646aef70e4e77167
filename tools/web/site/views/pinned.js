// A result that stays beside the next ones.
import { button } from '../../../report/page/lib/controls.js';
import { fill, h } from '../../../report/page/lib/dom.js';
import { frameView } from './frame.js';
import { differenceTable, figuresOf } from './headline.js';

/** @import {Pinned} from '../work/store.js' */

/**
 * @param {{summary: HTMLElement, report: HTMLElement}} places
 * @param {{unpin: () => void, restore: () => void, explain: () => void}} actions
 */
export function pinnedView({ summary, report }, actions) {
  const frame = frameView(report, 'The pinned report');
  const table = h('div');
  const buttons = h(
    'div',
    { class: 'controls' },
    button('Explain the difference', actions.explain),
    button('Go back to it', actions.restore),
    button('Unpin', actions.unpin),
  );
  fill(summary, table, buttons);
  /** @type {Pinned | undefined} */
  let shown;
  /** @type {import('./headline.js').Figure[]} */
  let figures = [];
  return {
    /**
     * @param {Pinned | undefined} pinned
     * @param {import('./headline.js').Figure[]} current
     */
    show(pinned, current) {
      document.body.classList.toggle('has-pin', pinned !== undefined);
      if (pinned !== shown) {
        shown = pinned;
        figures = pinned ? figuresOf(JSON.parse(pinned.json)) : [];
        frame.forget();
        frame.show(pinned?.report ?? '');
      }
      fill(table, differenceTable(figures, current));
    },
    redraw: frame.redraw,
  };
}
