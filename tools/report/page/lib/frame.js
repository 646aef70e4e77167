// What every page has: masthead, title, warnings and footer.
import { button } from './controls.js';
import { h } from './dom.js';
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

/**
 * @param {{command: string, title: string, about?: (string | undefined)[], version: string, seed?: number}} page
 * @param {(import('./dom.js').Child | import('./dom.js').Child[])[]} sections
 */
export function showPage({ command, title, about = [], version, seed }, ...sections) {
  document.title = `${title} · goodputsim ${command}`;
  const lines = about.map((line) => line && h('p', { class: 'muted' }, line));
  const main = h('main', {}, h('div', { class: 'title' }, h('h1', {}, title), lines), ...sections);
  const cards = [...main.querySelectorAll('section')];
  const links = cards.map((card) => h('a', { href: `#${card.id}` }, card.dataset.name));
  document.body.prepend(
    h(
      'header',
      { class: 'masthead' },
      h('b', {}, `goodputsim ${command}`),
      h('nav', { 'aria-label': 'Sections' }, links),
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
  // Canvases learn their widths in one frame, and are painted in the next.
  const afterFrames = (/** @type {number} */ frames) => {
    if (frames > 0) requestAnimationFrame(() => afterFrames(frames - 1));
    else finishDrawing();
  };
  afterFrames(3);
}
