// The simulated step time beside the terms of the Fleet Law.
import { stackedBars } from '../lib/bars.js';
import { card, figure, note } from '../lib/dom.js';
import { percent, seconds } from '../lib/format.js';
import { table } from '../lib/table.js';
import { timeByFamily } from './parts.js';

/**
 * @param {Schema.StepResult} step
 * @param {string} [path] Of the step in the JSON.
 */
export function fleetLawView(step, path = 'step') {
  const law = step.fleet_law;
  if (!law || law.time_s === 0) return undefined;
  const [compute, overhead, exposed, waiting] = timeByFamily(step).map((family) => family.value);
  const parts = (/** @type {number[]} */ ...values) => [
    { label: 'Compute', colour: 'blue', value: values[0] },
    { label: 'Communication less overlap', colour: 'orange', value: values[1] },
    { label: 'Synchronisation', colour: 'purple', value: values[2] },
  ];
  const term = (/** @type {'compute_s' | 'comm_s' | 'sync_s' | 'overlap_s' | 'time_s'} */ key) =>
    figure(`${path}.fleet_law.${key}`, law[key], seconds);
  const rows = [
    ['Compute', term('compute_s'), seconds(compute + overhead)],
    ['+ Communication', term('comm_s'), `${seconds(exposed)} exposed`],
    ['− Overlap', term('overlap_s'), ''],
    ['+ Synchronisation', term('sync_s'), seconds(waiting)],
    ['= Step time', term('time_s'), figure(`${path}.time_s`, step.time_s, seconds)],
  ];
  const gap = step.time_s / law.time_s - 1;
  const lead =
    Math.abs(gap) < 0.001
      ? 'The simulation agrees with the closed form, which is computed from the inputs alone.'
      : `The simulated step is ${percent(Math.abs(gap))} ${gap > 0 ? 'longer' : 'shorter'} than the closed form, which is computed from the inputs alone.`;
  return card(
    { name: 'Fleet Law', title: 'Beside the Fleet Law', lead },
    stackedBars(
      [
        { label: 'Fleet Law', parts: parts(law.compute_s, law.comm_s - law.overlap_s, law.sync_s) },
        { label: 'Simulated', parts: parts(compute + overhead, exposed, waiting) },
      ],
      seconds,
    ),
    table(
      'Terms of the Fleet Law',
      rows,
      [
        { title: 'Term', kind: 'text', cell: (row) => row[0] },
        { title: 'Fleet Law', cell: (row) => row[1] },
        { title: 'Simulated', cell: (row) => row[2] },
      ],
      (row) => row === rows.at(-1),
    ),
    law.differs_because.length > 0 &&
      note(`They differ because ${law.differs_because.join('; ')}.`),
  );
}
