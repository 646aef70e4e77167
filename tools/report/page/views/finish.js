// The distribution of finish dates or, in a window of fixed duration, of goodput.
import { controls } from '../lib/controls.js';
import { card, figure } from '../lib/dom.js';
import { chance, counted, DAY, percent, plain, seconds } from '../lib/format.js';
import { clamp } from '../lib/numbers.js';
import { plotOf } from '../lib/plot.js';
import { dated, dateOf, startDateControl } from './calendar.js';

/**
 * @param {number[]} values In rising order, and not all alike.
 * @param {Schema.Stat} stat
 * @param {import('../lib/axes.js').Axis} axis
 * @param {import('../lib/plot.js').Plot['rules']} [rules]
 */
function histogram(values, stat, axis, rules = []) {
  const [low, high] = [values[0], values[values.length - 1]];
  const bins = clamp(Math.round(1.5 * Math.sqrt(values.length)), 4, 30);
  const width = (high - low) / bins;
  const counts = new Array(bins).fill(0);
  for (const value of values) counts[Math.min(Math.floor((value - low) / width), bins - 1)]++;
  let sofar = 0;
  const points = counts.map((runs, i) => {
    sofar += runs;
    const upTo = `${percent(sofar / values.length)} are at most ${axis.quantity(low + (i + 1) * width)}`;
    return {
      x: low + (i + 0.5) * width,
      y: runs / values.length,
      lines: [`${percent(runs / values.length)} of runs`, upTo],
    };
  });
  const inSight = rules.filter(({ value }) => value > low - width && value < high + width);
  return plotOf(`Histogram of ${axis.title.toLowerCase()}`, {
    x: { ...axis, range: [low - width, high + width] },
    y: { title: 'Share of runs', quantity: percent, fromZero: true },
    series: [{ label: 'Runs', colour: 'blue', draw: 'bar', points }],
    touching: true,
    rules: [
      { axis: 'x', value: stat.p05, label: '5%' },
      { axis: 'x', value: stat.p50, label: 'median' },
      { axis: 'x', value: stat.p95, label: '95%' },
      ...inSight,
    ],
  }).element;
}

/** @param {number[]} values */
function varies(values) {
  return values.length > 1 && values[values.length - 1] > values[0] * (1 + 1e-9);
}

/** @param {Schema.RunPageData} page */
export function finishView({ result: { run }, wall_times_s: times, goodputs }) {
  if (!run) return undefined;
  const runs = counted(run.replications, 'simulated run');
  if (!varies(times)) {
    if (!varies(goodputs)) return undefined;
    const lead = `The window is fixed, so it is the work done that varies: ${plain(run.steps.p05)} to ${plain(run.steps.p95)} steps in 90% of ${runs}, by failures only.`;
    return card(
      { name: 'Spread', title: 'Spread of goodput', lead },
      histogram(goodputs, run.goodput, { title: 'Goodput', quantity: percent }),
    );
  }
  const { wall_time_s: time, deadline, forecast } = run;
  const long = time.mean >= DAY;
  const when = (/** @type {number} */ after) =>
    seconds(after) + (long ? ` (${dateOf(after)})` : '');
  const { p05, p95 } = forecast.wall_time_s;
  const lead = [
    forecast.has_model_error && [
      dated(() => `With the model's error, 9 in 10 real runs take ${when(p05)} to ${when(p95)}`),
      forecast.deadline_chance === undefined
        ? '. '
        : `, and the chance of the deadline is ${chance(forecast.deadline_chance)}. `,
    ],
    dated(
      () =>
        `The chart shows failures only: half of ${runs} finish within ${when(time.p50)}, and 95% within ${when(time.p95)}.`,
    ),
    deadline && [
      ` Of those runs, `,
      figure('run.deadline.chance', deadline.chance, percent),
      ` meet the deadline of ${seconds(deadline.time_s)}.`,
    ],
  ].flat();
  return card(
    { name: 'Finish', title: 'When it finishes', lead },
    histogram(
      times,
      time,
      { title: 'Time to finish, failures only', quantity: seconds },
      deadline && [{ axis: 'x', value: deadline.time_s, label: 'deadline', colour: 'red' }],
    ),
    long && controls(startDateControl()),
  );
}
