// Keys to colours and shapes.
import { h } from './dom.js';

/** @typedef {{label: string, colour: string, shape?: string}} Key */

/**
 * @param {string} colour
 * @param {string} [shape] A class of .swatch.
 */
export function swatch(colour, shape = '') {
  return h('i', { class: `swatch ${shape}`, style: `--tint: var(--${colour})` });
}

/** @param {Key[]} keys Those with one label are listed once. */
export function legend(keys) {
  const distinct = [...new Map(keys.map((key) => [key.label, key])).values()];
  const items = distinct.map((key) => h('li', {}, swatch(key.colour, key.shape), key.label));
  return h('ul', { class: 'legend' }, items);
}

/**
 * @param {string} label
 * @param {string} low
 * @param {string} high
 */
export function heatLegend(label, low, high) {
  const ramp = h('li', {}, low, h('i', { class: 'ramp' }), high);
  return h('ul', { class: 'legend' }, h('li', {}, label), ramp);
}
