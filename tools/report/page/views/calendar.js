// Dates. The reader chooses the start; at first it is the scenario's, or else today.
import { h } from '../lib/dom.js';

const DATE = new Intl.DateTimeFormat('en-GB', { dateStyle: 'medium', timeZone: 'UTC' });

const now = new Date();
const today = Date.UTC(now.getFullYear(), now.getMonth(), now.getDate());
const start = h('input', { type: 'date' });
start.valueAsNumber = today;

let timeOfDay = 0;

/** @param {string} date In ISO 8601. Empty if the scenario has none. */
export function startOn(date) {
  if (date === '') return;
  start.value = date.slice(0, 10);
  timeOfDay = Date.parse(date) - start.valueAsNumber;
}

export function startDateControl() {
  return h('label', {}, 'If it starts on', start);
}

/** @param {number} seconds After the start. */
export function dateOf(seconds) {
  return DATE.format((start.valueAsNumber || today) + timeOfDay + 1000 * seconds);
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
