// Holds what the reader is looking at in its place while the page changes around it.
import { fitTables } from './table.js';

// The section that was held last. It is held again until the reader scrolls.
let held = { id: '', scroll: NaN };

/**
 * @param {HTMLElement} bar The controls that cause the change, which stick to the top.
 * @param {() => void} change It may replace sections with new ones of the same ids.
 */
export function inPlace(bar, change) {
  if (!bar.isConnected) return change();
  const { top, bottom } = bar.getBoundingClientRect();
  // Until the controls stick, they are what must not move, and nothing above them changes.
  const sections = top > 0 ? [] : [...document.querySelectorAll('section')];
  const inSight = sections
    .map((section) => ({ id: section.id, box: section.getBoundingClientRect() }))
    .filter(({ box }) => box.bottom > bottom && box.top < innerHeight);
  if (held.scroll === scrollY)
    inSight.sort((a, b) => Number(b.id === held.id) - Number(a.id === held.id));
  // A page that becomes shorter would otherwise be scrolled back.
  document.body.style.minHeight = `${scrollY + innerHeight}px`;
  change();
  fitTables();
  for (const { id, box } of inSight) {
    const section = document.getElementById(id);
    if (!section) continue;
    const to = scrollY + section.getBoundingClientRect().top - box.top;
    document.body.style.minHeight = `${to + innerHeight}px`;
    scrollTo(0, to);
    held = { id, scroll: scrollY };
    return;
  }
}
