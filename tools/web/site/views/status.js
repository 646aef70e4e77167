// What the simulator is doing, or why it gave no result.
import { button } from '../../../report/page/lib/controls.js';
import { fill, h } from '../../../report/page/lib/dom.js';
import { seconds } from '../../../report/page/lib/format.js';
import { nativeRecipe } from './files.js';

// Most runs end before a bar would help.
const QUIET_MS = 300;

/**
 * @param {HTMLElement} parent
 * @param {{stop: () => void, run: () => void, goTo: (line: number) => void}} actions
 */
export function statusView(parent, actions) {
  const words = h('span', { role: 'status' });
  const activity = h('span', { class: 'muted' });
  const bar = h('progress', { 'aria-label': 'Progress' });
  // One button, so that the focus stays on it.
  const toggle = button('', () =>
    parent.dataset.state === 'stopped' ? actions.run() : actions.stop(),
  );
  const problem = h('div', { class: 'problem', role: 'alert' });
  fill(parent, h('div', { class: 'line' }, words, activity, bar, toggle), problem);
  /** @type {ReturnType<typeof setTimeout> | undefined} */
  let quiet;

  /**
   * @param {'running' | 'done' | 'stopped' | 'failed'} state
   * @param {string} text
   * @param {import('../../../report/page/lib/dom.js').Child[]} explanation
   */
  const enter = (state, text, ...explanation) => {
    clearTimeout(quiet);
    parent.dataset.state = state;
    words.textContent = text;
    activity.textContent = '';
    bar.hidden = true;
    bar.removeAttribute('value');
    toggle.hidden = state !== 'stopped';
    toggle.textContent = state === 'stopped' ? 'Run again' : 'Stop';
    fill(problem, explanation);
  };

  return {
    running() {
      const wasStopped = parent.dataset.state === 'stopped';
      enter('running', 'Simulating…');
      toggle.hidden = !wasStopped;
      quiet = setTimeout(() => (bar.hidden = toggle.hidden = false), QUIET_MS);
    },
    /** @type {(what: string, fraction: number) => void} */
    progress(what, fraction) {
      activity.textContent = what;
      bar.value = Math.min(Math.max(fraction || 0, 0), 1);
    },
    /** @type {(time: number, figures: import('./headline.js').Figure[]) => void} */
    done(time, figures) {
      const [first, second] = figures.map(({ label, text }) => `${label}: ${text}. `);
      enter('done', `${first ?? ''}${second ?? ''}`);
      if (!first) words.textContent = 'The report is ready.';
      activity.textContent = `Simulated in ${seconds(time)}.`;
    },
    stopped() {
      enter('stopped', 'Stopped.');
    },
    /** @param {import('../engine/error.js').Problem} error */
    failed({ message, line }) {
      const jump = line !== undefined && button(`Go to line ${line}`, () => actions.goTo(line));
      enter('failed', 'No result.', h('p', {}, message), jump);
    },
    /** @param {import('../work/work.js').Work} work */
    tooLarge(work) {
      const why = 'This is too large for a browser tab, where the simulator has 1 GiB of memory. ';
      enter(
        'failed',
        'No result.',
        h('p', {}, why, 'The native program has no such limit.'),
        ...nativeRecipe(work),
      );
    },
  };
}
