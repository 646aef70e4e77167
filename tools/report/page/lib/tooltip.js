// The one tooltip of a page.
import { fill, h } from './dom.js';
import { clamp } from './numbers.js';

const tooltip = h('div', { class: 'tooltip', role: 'status', hidden: '' });
document.body.append(tooltip);
// A finger leaves as it lifts, so only its next touch takes the tooltip away.
addEventListener('pointerdown', hideTooltip, { capture: true });

/** @type {Element | undefined} */
let owner;
let ownerTop = 0;
// A page also scrolls to hold what is in sight still.
addEventListener('scroll', () => {
  if (owner && Math.abs(owner.getBoundingClientRect().top - ownerTop) > 2) hideTooltip();
});

function hideTooltip() {
  tooltip.hidden = true;
}

/** @param {Element} element */
export function hideTooltipOf(element) {
  if (owner === element) hideTooltip();
}

/**
 * @param {Element} element
 * @param {number} x Within the element.
 * @param {number} y
 * @param {string[] | undefined} lines
 */
export function showTooltip(element, x, y, lines) {
  tooltip.hidden = !lines;
  if (!lines) return;
  owner = element;
  fill(
    tooltip,
    lines.map((line) => h('div', {}, line)),
  );
  const { left, top } = element.getBoundingClientRect();
  ownerTop = top;
  tooltip.style.left = '0';
  const { offsetWidth: width, offsetHeight: height } = tooltip;
  const above = top + y - height - 12;
  tooltip.style.left = `${clamp(left + x - width / 2, 4, document.documentElement.clientWidth - width - 4)}px`;
  tooltip.style.top = `${above < 4 ? top + y + 20 : above}px`;
}

/**
 * @param {HTMLElement} element
 * @param {(x: number, y: number) => string[] | undefined} describe
 */
export function withTooltip(element, describe) {
  const show = (/** @type {PointerEvent} */ event) => {
    const { left, top } = element.getBoundingClientRect();
    const [x, y] = [event.clientX - left, event.clientY - top];
    showTooltip(element, x, y, describe(x, y));
  };
  element.addEventListener('pointermove', show);
  element.addEventListener('pointerdown', show);
  // After a tap on another element, this one hears that the focus has left.
  const hideOwn = () => hideTooltipOf(element);
  element.addEventListener('pointerleave', (event) => event.pointerType !== 'touch' && hideOwn());
  element.addEventListener('blur', hideOwn);
}
