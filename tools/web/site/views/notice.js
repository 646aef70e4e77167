// A message about something that the user did, which stays until it is closed or replaced.
import { button } from '../../../report/page/lib/controls.js';
import { fill, h } from '../../../report/page/lib/dom.js';

/** @import {Child} from '../../../report/page/lib/dom.js' */

/** @param {HTMLElement} parent */
export function noticeView(parent) {
  const clear = () => fill(parent);
  return {
    clear,
    /** A link is to the work as it was. */
    clearLink: () => parent.querySelector('input') && clear(),
    /** @type {(text: string, ...more: Child[]) => void} */
    say(text, ...more) {
      const close = button('×', clear, { 'aria-label': 'Close the message' });
      fill(parent, h('div', { class: 'flow' }, h('p', {}, text), more), close);
    },
  };
}

/** @param {import('../scenario/recognise.js').Remarks} remarks */
export function remarkLists(remarks) {
  return remarks
    .filter(([, items]) => items?.length > 0)
    .map(([heading, items]) =>
      h(
        'div',
        {},
        h('b', {}, heading),
        h(
          'ul',
          {},
          items.map((item) => h('li', {}, item)),
        ),
      ),
    );
}
