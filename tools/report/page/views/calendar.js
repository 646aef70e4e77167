// Dates. The reader chooses the start; at first it is the scenario's, or else now.
import { h } from '../lib/dom.js';
import { DAY } from '../lib/format.js';
import { keep, kept } from '../lib/host.js';

const DATE = new Intl.DateTimeFormat('en-GB', { dateStyle: 'medium', timeZone: 'UTC' });
const AFTER_LAST_DAY = Date.UTC(10000, 0, 1);

// Times are milliseconds on a clock without a zone: the reader's, or UTC for a scenario's date.
const now = Date.now() - 60_000 * new Date().getTimezoneOffset();
let given = now;
const start = h('input', { type: 'date', max: '9999-12-31' });

/** @param {number} time */
function midnightBefore(time) {
  return Math.floor(time / (1000 * DAY)) * 1000 * DAY;
}

/** @param {string} date In ISO 8601. Empty if the scenario has none. */
export function startOn(date) {
  given = Date.parse(date);
  if (Number.isNaN(given)) given = now;
  start.valueAsNumber = midnightBefore(given);
  if (date === '' && kept('start')) start.value = String(kept('start'));
}

start.addEventListener('input', () => keep('start', start.value));

export function startDateControl() {
  return h('label', {}, 'If it starts on', start);
}

/** On the chosen day, at the given time of day. */
function startTime() {
  const day = start.valueAsNumber;
  return Number.isNaN(day) ? given : day + given - midnightBefore(given);
}

/** @param {number} seconds After the start. */
export function dateOf(seconds) {
  const time = startTime() + 1000 * seconds;
  return time < AFTER_LAST_DAY ? DATE.format(time) : 'a day after 9999';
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
  const from = () => (startTime() === now ? 'now' : `on ${dateOf(0)}`);
  return dated(() => `${dateOf(seconds)}, if begun ${from()}`);
}
