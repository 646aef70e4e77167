// The facility's power over one step.
import { card, figure, note } from '../lib/dom.js';
import { count, percent, seconds, watts } from '../lib/format.js';
import { plotOf } from '../lib/plot.js';

/** @param {Schema.RunPageData} page */
export function powerView({ result: { power }, power_swing: swing }) {
  if (!swing && !power) return undefined;
  const limit = power?.site_limit_w;
  const lead = [
    power?.curve && [
      'At ',
      figure('power.accelerator_w', power.accelerator_w, watts),
      ', kernels run at ',
      figure('power.kernel_speed', power.kernel_speed, percent),
      ' of their speed. ',
    ],
    power &&
      limit !== undefined && [
        figure('power.accelerators', power.accelerators, count),
        ` accelerators run within the site's ${watts(limit)}. `,
      ],
    swing &&
      `Within a step, the site draws ${watts(swing.low_w)} to ${watts(swing.high_w)}: a swing of ${percent(swing.fraction)}.`,
  ].flat();
  const points = swing?.trace_w.map((y, i) => ({ x: (i + 0.5) * swing.slice_s, y })) ?? [];
  return card(
    { name: 'Power', title: 'Power within a step', lead },
    swing &&
      plotOf('Power over one step', {
        x: { title: 'Time in the step', quantity: seconds, fromZero: true },
        y: { title: "The site's power", quantity: watts, fromZero: true },
        series: [{ label: 'Simulated', colour: 'blue', draw: 'line', points }],
        rules: limit ? [{ axis: 'y', value: limit, label: 'site limit', colour: 'red' }] : [],
      }).element,
    note(
      swing &&
        `Each point is a mean over ${seconds(swing.slice_s)}. No measurement confirms the swing: an accelerator is taken to draw its full power while it computes, and its idle power otherwise.`,
      power?.curve && ` The speed follows the curve of ${power.curve}.`,
    ),
  );
}
