// Lets what is drawn follow the width of its box.
import { h } from './dom.js';

/**
 * @param {HTMLElement} element
 * @param {(width: number) => void} follow Called once the element has a width, and when it changes.
 */
export function onWidth(element, follow) {
  let width = 0;
  // `follow` may change the element's height, which an observer of that element must not do.
  const ruler = element.appendChild(h('div'));
  new ResizeObserver(() => {
    if (ruler.clientWidth === width) return;
    width = ruler.clientWidth;
    follow(width);
  }).observe(ruler);
}
