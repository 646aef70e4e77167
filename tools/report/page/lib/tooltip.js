// The one tooltip of a page.
import { fill, h } from './dom.js';
import { clamp } from './numbers.js';

const tooltip = h('div', { class: 'tooltip', role: 'status', hidden: '' });
document.body.append(tooltip);
addEventListener('scroll', hideTooltip, { passive: true });

export function hideTooltip() {
  tooltip.hidden = true;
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
  fill(
    tooltip,
    lines.map((line) => h('div', {}, line)),
  );
  const { left, top } = element.getBoundingClientRect();
  const { offsetWidth: width, offsetHeight: height } = tooltip;
  const above = top + y - height - 12;
  tooltip.style.left = `${clamp(left + x - width / 2, 4, innerWidth - width - 20)}px`;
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
  element.addEventListener('mouseleave', hideTooltip);
  element.addEventListener('blur', hideTooltip);
}
