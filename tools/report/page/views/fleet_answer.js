// The figures that a shared cluster's page leads with, and its answer in a sentence.
import { figure, figuresAt, h, tile, tiles, verdict } from '../lib/dom.js';
import { count, counted, dollars, meanCount, percent, seconds } from '../lib/format.js';

/** @param {Schema.Result} result */
export function fleetTiles({ fleet, cost }) {
  const shown = figuresAt(fleet, 'fleet');
  const { factors, stable } = fleet;
  const dropped = fleet.finished < fleet.job_count;
  const jobs = tile(
    'Jobs finished',
    shown('finished', count),
    h('div', { class: dropped ? 'alarm' : undefined }, 'of ', shown('job_count', count)),
    fleet.preemptions > 0 && h('div', {}, 'Preemptions: ', shown('preemptions', meanCount)),
    fleet.failures > 0 && h('div', {}, 'Failures: ', shown('failures', meanCount)),
  );
  if (fleet.utilisation === 0) return tiles(jobs);
  return tiles(
    tile(
      'Mean wait',
      shown('wait_s.mean', seconds),
      !stable && h('div', { class: 'alarm' }, 'and growing'),
      stable && Boolean(fleet.wait_ci95_s) && h('div', {}, '± ', shown('wait_ci95_s', seconds)),
      h('div', {}, '99% within ', shown('wait_s.p99', seconds)),
    ),
    tile(
      'Utilisation',
      shown('utilisation', percent),
      fleet.offered_load !== undefined &&
        h('div', {}, 'Streams and traces offer ', shown('offered_load', percent)),
    ),
    tile(
      'Goodput',
      shown('goodput', percent),
      h('div', {}, shown('factors.scheduling', percent), ' scheduling'),
      h('div', {}, '× ', shown('factors.runtime', percent), ' runtime'),
      factors.program !== undefined &&
        h('div', {}, '× ', shown('factors.program', percent), ' program'),
    ),
    jobs,
    cost &&
      tile(
        'Cost',
        figure('cost.dollars', cost.dollars, dollars),
        'for ',
        shown('makespan_s', seconds),
      ),
  );
}

/** @param {Schema.FleetResult} fleet */
export function fleetVerdict(fleet) {
  const shown = figuresAt(fleet, 'fleet');
  const alarm = (/** @type {string} */ text) => h('span', { class: 'alarm' }, text);
  if (fleet.utilisation === 0) return verdict(alarm('No job ran.'));
  if (!fleet.stable) {
    return verdict(
      alarm('The cluster is unstable: '),
      'more work arrives than it gets through, so the waits grow with the number of jobs.',
    );
  }
  return verdict(
    fleet.near_saturation &&
      alarm('The cluster is near saturation: small changes decide the waits. '),
    fleet.wait_chance === 0
      ? 'No job waits to start.'
      : [shown('wait_chance', percent), ' of jobs wait to start.'],
    fleet.requeued_s > 0 && [
      ' After preemptions and failures, a job queues for ',
      shown('requeued_s', seconds),
      ' more on average.',
    ],
    fleet.meets_target === false && alarm(' The target wait is not met.'),
    fleet.sensitivity && [
      ' The mean wait would be about ',
      shown('sensitivity.lighter_wait_s', seconds),
      ' if jobs came 5% more slowly, and ',
      shown('sensitivity.heavier_wait_s', seconds),
      ' if 5% more quickly.',
    ],
  );
}

/**
 * The jobs, the hardware and the scheduler, in a line.
 * @param {Schema.Result} result
 */
export function describeFleet({ scenario: { cluster, scheduler }, fleet }) {
  return [
    counted(fleet.job_count, 'job'),
    `${counted(fleet.nodes, 'node')} of ${cluster?.accelerators_per_node} × ${cluster?.accelerator?.name ?? 'accelerator'}`,
    scheduler?.policy && `${scheduler.policy}, placed by ${scheduler.placement}`,
    fleet.replications > 1 && `means over ${count(fleet.replications)} replications`,
  ]
    .filter(Boolean)
    .join(' · ');
}
