// Light and dark. Colours are the style sheet's variables, which canvases must look up.
import { host } from './host.js';

/** @type {Map<string, string>} */
const colours = new Map();

export const SERIES_COLOURS = ['blue', 'orange', 'green', 'purple', 'red', 'sky', 'grey', 'yellow'];

/**
 * @param {string} name "blue" for --blue.
 * @param {number} [opacity]
 */
export function colour(name, opacity = 1) {
  let value = colours.get(name);
  if (!value) {
    value = getComputedStyle(document.documentElement).getPropertyValue(`--${name}`).trim();
    colours.set(name, value);
  }
  return opacity === 1 ? value : `rgb(${channels(value).join(' ')} / ${opacity})`;
}

/** @param {string} hex "#0072b2". */
function channels(hex) {
  return [1, 3, 5].map((at) => parseInt(hex.slice(at, at + 2), 16));
}

/**
 * A colour on a scale whose lightness changes one way only, and a colour for text on it.
 * @param {number} share From 0 to 1.
 */
export function heat(share) {
  const stop = Math.min(Math.floor(share * 4), 3);
  const [from, to] = [stop, stop + 1].map((i) => channels(colour(`heat-${i}`)));
  const mixed = from.map((value, i) => Math.round(value + (to[i] - value) * (share * 4 - stop)));
  const light = 0.3 * mixed[0] + 0.59 * mixed[1] + 0.11 * mixed[2] > 115;
  return { fill: `rgb(${mixed.join(' ')})`, text: light ? '#000000' : '#ffffff' };
}

/** @param {number} [size] In pixels. */
export function font(size = 12) {
  return `${size}px ${getComputedStyle(document.body).fontFamily}`;
}

/** @param {boolean} dark */
function setTheme(dark) {
  document.documentElement.dataset.theme = dark ? 'dark' : 'light';
  colours.clear();
  for (const element of document.querySelectorAll('[data-themed]')) {
    element.dispatchEvent(new Event('theme'));
  }
}

export function toggleTheme() {
  setTheme(document.documentElement.dataset.theme !== 'dark');
}

/**
 * @param {HTMLElement} element
 * @param {() => void} redraw Called while the element is in the page.
 */
export function onThemeChange(element, redraw) {
  element.dataset.themed = '';
  element.addEventListener('theme', redraw);
}

const darkSystem = matchMedia('(prefers-color-scheme: dark)');
if (!host) darkSystem.addEventListener('change', () => setTheme(darkSystem.matches));
setTheme(host?.dark ?? darkSystem.matches);
