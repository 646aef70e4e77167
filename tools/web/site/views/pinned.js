// A result that stays beside the next ones.
import { button } from '../../../report/page/lib/controls.js';
import { fill, h } from '../../../report/page/lib/dom.js';
import { kindOf } from '../scenario/kinds.js';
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
  const explain = button('Explain the difference', actions.explain);
  const buttons = h(
    'div',
    { class: 'controls' },
    explain,
    button('Go back to it', actions.restore),
    button('Unpin', actions.unpin),
  );
  fill(summary, table, buttons);
  /** @type {Pinned | undefined} */
  let shown;
  /** @type {Partial<Schema.Result>} */
  let before = {};
  return {
    /**
     * @param {Pinned | undefined} pinned
     * @param {Partial<Schema.Result>} [current] */
    show(pinned, current = {}) {
      document.body.classList.toggle('has-pin', pinned !== undefined);
      if (pinned !== shown) {
        shown = pinned;
        before = pinned ? JSON.parse(pinned.json) : {};
        frame.forget();
        frame.show(pinned?.report ?? '');
      }
      fill(table, differenceTable(figuresOf(before), figuresOf(current)));
      // A study is of many scenarios.
      explain.hidden =
        !before.scenario ||
        !current.scenario ||
        kindOf(before.scenario) !== kindOf(current.scenario);
    },
    redraw: frame.redraw,
  };
}
