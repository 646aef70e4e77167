// Ranges and ticks in round numbers of the unit that is shown.
import { unitFor } from './format.js';
import { largest, roundUp, smallest } from './numbers.js';

/**
 * @typedef {object} Axis
 * @property {string} title
 * @property {import('./format.js').Quantity} quantity
 * @property {boolean} [log]
 * @property {boolean} [fromZero]
 * @property {[number, number]} [range] Exact. Otherwise round numbers around the data.
 * @property {number} [ceiling] What the quantity cannot exceed.
 * @property {boolean} [whole] Ticks at whole numbers only.
 * @property {Tick[]} [ticks] In place of round numbers.
 *
 * @typedef {{value: number, label: string}} Tick
 * @typedef {{title: string, min: number, max: number, ticks: Tick[]}} Scale
 */

const ROUND_SECONDS = [1, 10, 60, 600, 3600, 6 * 3600, 86400, 864000, 8640000];
const FINER_SECONDS = [2, 5, 30, 120, 300, 1200, 1800, 7200, 3 * 3600, 12 * 3600, 3 * 86400];

const SHORT = new Intl.NumberFormat('en-US', { maximumSignificantDigits: 9 });

/** @param {number} value */
function short(value) {
  return SHORT.format(value).replace('-', '−');
}

/**
 * @param {Axis} axis
 * @param {number} low
 * @param {number} high
 * @param {number} room The most ticks that fit.
 * @returns {Scale}
 */
function linearScale(axis, low, high, room) {
  const [size, name] = unitFor(axis.quantity.units, Math.max(Math.abs(low), Math.abs(high)));
  const step = Math.max(size * roundUp((high - low) / size / room), axis.whole ? 1 : 0);
  const [min, max] = axis.range ?? [
    Math.floor(low / step + 1e-9) * step,
    Math.min(Math.ceil(high / step - 1e-9) * step, axis.ceiling ?? Infinity),
  ];
  // A word such as "days" joins the title. A sign such as "%" or "k" stays with its number.
  const inTitle = name.startsWith(' ');
  const ticks = [];
  for (let i = Math.ceil(min / step - 1e-9); i <= max / step + 1e-9; i++) {
    const suffix = inTitle || (i === 0 && name !== '%') ? '' : name;
    ticks.push({
      value: i * step,
      label: axis.quantity.prefix + short((i * step) / size + 0) + suffix,
    });
  }
  return { title: inTitle ? `${axis.title} (${name.trim()})` : axis.title, min, max, ticks };
}

/**
 * Round values over many decades, and those to add where the range is narrow.
 * @param {import('./format.js').Quantity} quantity
 */
function roundValues({ units }) {
  const decades = Array.from({ length: 31 }, (_, i) => 10 ** (i - 12));
  const between = (/** @type {number[]} */ tens) => tens.flatMap((ten) => [2 * ten, 5 * ten]);
  if (units.some(([, name]) => name === ' KiB')) {
    const twos = Array.from({ length: 50 }, (_, i) => 2 ** i);
    return [twos.filter((_, i) => i % 5 === 0), twos.filter((_, i) => i % 5 !== 0)];
  }
  if (!units.some(([, name]) => name === ' min')) return [decades, between(decades)];
  const small = decades.filter((value) => value < 1);
  return [
    [...small, ...ROUND_SECONDS],
    [...between(small), ...FINER_SECONDS],
  ];
}

/**
 * @param {Axis} axis
 * @param {number} low
 * @param {number} high
 * @param {number} room
 * @returns {Scale}
 */
function logScale(axis, low, high, room) {
  const margin = Math.max((high / low) ** 0.03, 1.05);
  const [min, max] = axis.range ?? [low / margin, high * margin];
  const [coarse, fine] = roundValues(axis.quantity).map((values) =>
    values.filter((value) => value >= min && value <= max),
  );
  const values = coarse.length >= 4 ? coarse : [...coarse, ...fine].sort((a, b) => a - b);
  const ticks = (values.length >= 2 ? values : [...new Set([low, high])]).map((value) => ({
    value,
    label: axis.quantity(value).replace(/\.0+(?!\d)|(?<=\.\d*[1-9])0+(?!\d)/, ''),
  }));
  return { title: `${axis.title} (log scale)`, min, max, ticks: thinned(ticks, room) };
}

/**
 * @param {Tick[]} ticks
 * @param {number} room
 */
function thinned(ticks, room) {
  const stride = Math.ceil(ticks.length / (room + 1));
  return ticks.filter((_, i) => i % stride === 0);
}

/**
 * @param {Axis} axis
 * @param {number[]} values All that must be in sight.
 * @param {number} room The most ticks that fit.
 * @returns {Scale}
 */
export function scaleFor(axis, values, room) {
  const shown = axis.range ?? values.filter((v) => Number.isFinite(v) && (!axis.log || v > 0));
  let low = shown.length > 0 ? smallest(shown) : 1;
  let high = shown.length > 0 ? largest(shown) : 1;
  if (axis.fromZero) low = Math.min(low, 0);
  if (!axis.log && high - low <= 1e-9 * Math.abs(high)) {
    [low, high] = high === 0 ? [0, 1] : [low - Math.abs(low) / 20, high + Math.abs(high) / 20];
  }
  const scale = (axis.log ? logScale : linearScale)(axis, low, high, Math.max(room, 2));
  return axis.ticks ? { ...scale, ticks: thinned(axis.ticks, Math.max(room, 2)) } : scale;
}
