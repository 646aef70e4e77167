// Shows a report, the same page that `--report` writes, in a frame that can reach nothing of the
// site's. tools/report/page/lib/host.js is the report's side.
import { h } from '../../../report/page/lib/dom.js';
import { FRAME_NAME_PREFIX } from '../../../report/page/lib/host.js';

/** @import {Edit, Message, Setup} from '../../../report/page/lib/host.js' */

// A frame that is out of sight is not drawn.
const MOST_WAIT_MS = 1500;

/**
 * @param {HTMLElement} parent
 * @param {string} title
 * @param {(edits: Edit[]) => void} [onEdits] Unset: the report offers no changes.
 */
export function frameView(parent, title, onEdits) {
  /** @type {HTMLIFrameElement | undefined} */
  let frame;
  /** @type {Setup['kept']} */
  let kept = {};
  /** @type {ReturnType<typeof setTimeout> | undefined} */
  let wait;

  // A new report is drawn beneath the old one, which then goes, so that nothing flickers.
  const uncover = () => {
    clearTimeout(wait);
    for (const old of [...parent.children]) if (old !== frame) old.remove();
  };
  addEventListener('message', (/** @type {MessageEvent<Message>} */ { source, data }) => {
    if (!frame || source !== frame.contentWindow) return;
    kept = { ...kept, ...data.keep };
    if (data.drawn) uncover();
    if (data.edits) onEdits?.(data.edits);
  });

  /** @param {string} report Empty: none. */
  const show = (report) => {
    const hadFocus = parent.contains(document.activeElement);
    const dark = document.documentElement.dataset.theme === 'dark';
    /** @type {Setup} */
    const setup = { dark, editable: onEdits !== undefined, kept };
    const name = FRAME_NAME_PREFIX + JSON.stringify(setup);
    const sandbox = 'allow-scripts allow-downloads';
    frame = report ? h('iframe', { sandbox, title, name, srcdoc: report }) : undefined;
    if (!frame) return uncover();
    parent.prepend(frame);
    if (hadFocus) frame.focus();
    clearTimeout(wait);
    wait = setTimeout(uncover, MOST_WAIT_MS);
  };

  return {
    show,
    /** In the theme that now holds. */
    redraw: () => show(frame?.srcdoc ?? ''),
    /** The next report starts at its top, with its controls as they come. */
    forget() {
      kept = {};
    },
  };
}
