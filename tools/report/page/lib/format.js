// Figures as a person would say them, by the same rules as in the terminal.

/**
 * A unit's size and name, and the least value that is shown in it if that is not its size.
 * @typedef {[size: number, name: string, from?: number]} Unit
 * @typedef {{(value: number): string, units: Unit[], prefix: string}} Quantity
 */

export const DAY = 86400;

const WHOLE = new Intl.NumberFormat('en-US', { maximumFractionDigits: 0 });

/** @param {number} value */
export function count(value) {
  return WHOLE.format(value);
}

/** @param {number} size */
function decimalsOf(size) {
  return 2 - Math.floor(Math.log10(size / 0.9995));
}

/**
 * Three significant digits.
 * @param {number} value
 */
export function number(value) {
  const size = Math.abs(value);
  if (size === 0) return '0';
  if (size >= 1e15 || size < 1e-4) return value.toExponential(2);
  if (size >= 99.95) return count(value);
  return value.toFixed(decimalsOf(size));
}

/**
 * As `number`, but an amount with a unit is not read with an exponent: "0.0000213".
 * @param {number} size
 */
function inDecimals(size) {
  return size >= 1e-12 && size < 1e-4 ? size.toFixed(decimalsOf(size)) : number(size);
}

/**
 * @param {Unit[]} units From large to small.
 * @param {number} value
 */
export function unitFor(units, value) {
  const fits = (/** @type {Unit} */ [size, , from = size]) => Math.abs(value) >= from * 0.9995;
  const plain = value === 0 ? units.find(([size]) => size === 1) : undefined;
  return plain ?? units.find(fits) ?? units[units.length - 1];
}

/**
 * @param {Unit[]} units
 * @param {string} [prefix]
 * @returns {Quantity}
 */
function quantity(units, prefix = '') {
  const format = (/** @type {number} */ value) => {
    const unit = unitFor(units, value);
    const scaled = Math.abs(value) / unit[0];
    const whole = unit[0] === 1 && unit === units.at(-1) && Number.isInteger(scaled);
    return (value < 0 ? '−' : '') + prefix + (whole ? count(scaled) : inDecimals(scaled)) + unit[1];
  };
  return Object.assign(format, { units, prefix });
}

/**
 * @param {string[]} names From the smallest up.
 * @param {number} [factor]
 * @param {number} [first]
 * @returns {Unit[]}
 */
function ladder(names, factor = 1000, first = 1) {
  return names.map((name, i) => /** @type {Unit} */ ([first * factor ** i, name])).reverse();
}

/** @param {string} unit */
function metric(unit) {
  return ladder(['', 'k', 'M', 'G', 'T', 'P', 'E'].map((prefix) => ` ${prefix}${unit}`));
}

const COUNTS = ladder(['', 'k', 'M', 'B', 'T']);

export const seconds = quantity([
  [365 * DAY, ' years', 730 * DAY],
  [DAY, ' days', 2 * DAY],
  [3600, ' h', 7200],
  [60, ' min', 120],
  [1, ' s'],
  [1e-3, ' ms'],
  [1e-6, ' µs'],
  [1e-9, ' ns'],
]);
export const bytes = quantity(metric('B'));
export const binaryBytes = quantity(ladder([' B', ' KiB', ' MiB', ' GiB', ' TiB'], 1024));
export const bandwidth = quantity(metric('B/s'));
export const flops = quantity(metric('FLOP/s'));
export const watts = quantity(metric('W'));
export const energy = quantity([
  ...ladder([' Wh', ' kWh', ' MWh', ' GWh', ' TWh'], 1000, 3600),
  [1, ' J'],
]);
export const mass = quantity(ladder([' g', ' kg', ' t'], 1000, 1e-3));
export const dollars = quantity(COUNTS, '$');
export const largeCount = quantity(COUNTS);
export const plain = quantity([[1, '']]);

/** @type {Quantity} */
export const loss = Object.assign((/** @type {number} */ value) => value.toFixed(4), {
  units: plain.units,
  prefix: '',
});

/** @type {Quantity} */
export const whole = Object.assign((/** @type {number} */ value) => count(value), {
  units: plain.units,
  prefix: '',
});

/** @type {Quantity} */
export const percent = Object.assign(
  (/** @type {number} */ value) =>
    `${value <= -0.0005 ? '−' : ''}${Math.abs(100 * value).toFixed(1)}%`,
  { units: ladder(['%'], 1, 0.01), prefix: '' },
);

/**
 * "98.9%", "99.997%": with the digits that tell it from 100%, and that keep it on its side of `aim`.
 * @param {number} share
 */
export function highShare(share, aim = 0) {
  if (share >= 1) return '100%';
  let decimals = Math.min(Math.max(Math.floor(-Math.log10(1 - share)), 1), 8);
  const rounded = () => Number((100 * share).toFixed(decimals));
  while (decimals < 8 && share < aim !== rounded() < 100 * aim - 1e-10) decimals++;
  return `${rounded()}%`;
}

/**
 * @param {(value: number) => string} format
 * @returns {(value: number) => string}
 */
export function signed(format) {
  return (value) => (value > 0 ? '+' : '') + format(value);
}

/**
 * A time since the start, to the minute or second: "day 12, 04:31".
 * @param {number} time
 * @param {number} end Of the run, which decides the form.
 */
export function clock(time, end) {
  if (end < 600) return seconds(time);
  const two = (/** @type {number} */ value) => String(Math.floor(value)).padStart(2, '0');
  const hours = `${two((time % DAY) / 3600)}:${two((time % 3600) / 60)}`;
  return end < DAY ? `${hours}:${two(time % 60)}` : `${Math.floor(time / DAY)} d ${hours}`;
}

/**
 * @param {number} amount
 * @param {string} noun
 */
export function counted(amount, noun) {
  return `${count(amount)} ${noun}${amount === 1 ? '' : 's'}`;
}

/**
 * A mean over replications, which is whole if there is just one.
 * @param {number} mean
 */
export function meanCount(mean) {
  return Number.isInteger(mean) ? count(mean) : number(mean);
}

/** @param {string} text */
export function capitalised(text) {
  return text.charAt(0).toUpperCase() + text.slice(1);
}

/** @param {string} text */
export function sentence(text) {
  return capitalised(text) + (/[.!?]$/.test(text) ? '' : '.');
}

/**
 * A forecast supports no finer figure than "64%" or "over 99%".
 * @param {number} odds
 */
export function chance(odds) {
  if (odds > 0.99) return 'over 99%';
  return odds < 0.01 ? 'under 1%' : `${Math.round(100 * odds)}%`;
}
