// Dates. A scenario has no start date, so the reader chooses one; at first it is today.
import { h } from '../lib/dom.js';

const DATE = new Intl.DateTimeFormat('en-GB', { dateStyle: 'medium', timeZone: 'UTC' });

const now = new Date();
const today = Date.UTC(now.getFullYear(), now.getMonth(), now.getDate());
const start = h('input', { type: 'date' });
start.valueAsNumber = today;

export function startDateControl() {
  return h('label', {}, 'If it starts on', start);
}

/** @param {number} seconds After the start. */
export function dateOf(seconds) {
  return DATE.format((start.valueAsNumber || today) + 1000 * seconds);
}

/**
 * Text that follows the start date.
 * @param {() => string} text
 */
export function dated(text) {
  const element = h('span', {}, text());
  start.addEventListener('input', () => (element.textContent = text()));
  return element;
}

/** @param {number} seconds */
export function dateAfter(seconds) {
  const from = () => ((start.valueAsNumber || today) === today ? 'today' : `on ${dateOf(0)}`);
  return dated(() => `${dateOf(seconds)}, if begun ${from()}`);
}
