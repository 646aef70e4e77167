// A canvas that follows its box, the screen's density and the theme.
import { h } from './dom.js';
import { font, onThemeChange } from './theme.js';
import { onWidth } from './width.js';

/**
 * @param {string} label What it shows, for those who cannot see it.
 * @param {(canvas: HTMLCanvasElement, width: number) => void} draw Called once it has a width.
 */
export function canvasBox(label, draw) {
  const canvas = h('canvas');
  const element = h('div', { class: 'surface', role: 'img', 'aria-label': label }, canvas);
  let width = 0;
  const redraw = () => {
    if (width > 0) draw(canvas, width);
  };
  onWidth(element, (next) => {
    width = next;
    requestAnimationFrame(redraw);
  });
  onThemeChange(element, redraw);
  return { element, redraw };
}

/**
 * @param {string} label
 * @param {(width: number) => number} heightFor
 * @param {(pen: CanvasRenderingContext2D, width: number, height: number) => void} paint
 */
export function surface(label, heightFor, paint) {
  const box = canvasBox(label, (canvas, width) => {
    const height = heightFor(width);
    box.element.style.height = canvas.style.height = `${height}px`;
    canvas.style.width = `${width}px`;
    canvas.width = Math.round(width * devicePixelRatio);
    canvas.height = Math.round(height * devicePixelRatio);
    const pen = canvas.getContext('2d');
    if (!pen) return;
    pen.scale(devicePixelRatio, devicePixelRatio);
    pen.font = font();
    pen.textBaseline = 'middle';
    paint(pen, width, height);
  });
  // A first guess, so that the page does not jump when the width is known.
  box.element.style.height = `${heightFor(innerWidth)}px`;
  return box;
}
