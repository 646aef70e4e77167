// What every page has: masthead, title, warnings and footer.
import { button } from './controls.js';
import { fill, h } from './dom.js';
import { host, keep, kept, tellHost } from './host.js';
import { toggleTheme } from './theme.js';

/** @param {string[]} warnings */
export function warningList(warnings) {
  const items = warnings.map((text) => h('li', {}, h('b', {}, 'Warning: '), text));
  return items.length > 0 && h('ul', { class: 'warnings' }, items);
}

function finishDrawing() {
  document.body.dataset.drawnMs = performance.now().toFixed(0);
  if (!host) return;
  scrollTo({ top: Number(kept('scroll') ?? 0), behavior: 'instant' });
  addEventListener('scroll', () => keep('scroll', scrollY));
  tellHost({ drawn: true });
}

/** @param {HTMLElement} section */
function linkTo({ id, dataset }) {
  const link = h('a', { href: `#${id}` }, dataset.name);
  // In a frame that was given its text, "#id" is an address on the site around it.
  if (host)
    link.addEventListener('click', (event) => {
      event.preventDefault();
      const section = document.getElementById(id);
      if (!section) return;
      const margin = parseFloat(getComputedStyle(section).scrollMarginTop);
      scrollBy(0, section.getBoundingClientRect().top - margin);
      section.tabIndex = -1;
      section.focus({ preventScroll: true });
    });
  return link;
}

const nav = h('nav', { 'aria-label': 'Sections' });

/** Call it again when sections come or go. */
export function listSections() {
  fill(nav, [...document.querySelectorAll('section')].map(linkTo));
}

/**
 * What a study found, as the terminal says it, and the warnings that this leaves unsaid.
 * @param {Schema.Finding} finding
 * @param {string[]} warnings
 * @param {boolean} found Whether there is a best.
 */
export function findingView({ headline, caveats }, warnings, found) {
  return {
    headline: h(
      'div',
      { class: 'finding' },
      h(
        'p',
        { class: found ? 'verdict' : 'verdict alarm' },
        headline.endsWith('.') ? headline : `${headline}.`,
      ),
      caveats.map((caveat) => h('p', {}, caveat)),
    ),
    warnings: warningList(warnings.filter((one) => one !== headline && !caveats.includes(one))),
  };
}

/**
 * @typedef {object} Page
 * @property {string} command
 * @property {string} title
 * @property {(string | undefined)[]} [about]
 * @property {string} version
 * @property {number} [seed]
 * @property {{question?: string}} [scenario]
 */

/**
 * @param {Page} page
 * @param {(import('./dom.js').Child | import('./dom.js').Child[])[]} sections
 */
export function showPage({ command, title, about = [], version, seed, scenario }, ...sections) {
  document.title = `${title} · goodputsim ${command}`;
  const lines = about.map((line) => line && h('p', { class: 'muted' }, line));
  const question =
    scenario?.question &&
    h('p', { class: 'question' }, h('b', {}, 'Question: '), scenario.question);
  const heading = h('div', { class: 'title' }, h('h1', {}, title), lines, question);
  const main = h('main', {}, heading, ...sections);
  document.body.prepend(
    h(
      'header',
      { class: 'masthead' },
      h('b', {}, `goodputsim ${command}`),
      nav,
      !host && button('Light / dark', toggleTheme),
    ),
    main,
    h(
      'footer',
      {},
      `Simulated by goodputsim ${version}`,
      seed !== undefined && ` with seed ${seed}`,
      '. Plots by Chart.js.',
    ),
  );
  listSections();
  // Canvases learn their widths in one frame, and are painted in the next.
  const afterFrames = (/** @type {number} */ frames) => {
    if (frames > 0) requestAnimationFrame(() => afterFrames(frames - 1));
    else finishDrawing();
  };
  afterFrames(3);
}
