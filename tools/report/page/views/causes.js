// What the failures cost, by cause, and what the other policies would have made of them.
import { stackedBars } from '../lib/bars.js';
import { card, figure, folded, note } from '../lib/dom.js';
import { count, counted, percent, plain, seconds } from '../lib/format.js';
import { sum } from '../lib/numbers.js';
import { table } from '../lib/table.js';
import { partsOf, RUN_LOSSES } from './parts.js';

const CAUSES_IN_SIGHT = 8;

/** @param {Schema.TraceSummary} trace */
function describeTrace(trace) {
  const skipped = trace.skipped_because.map(({ records, reason }) => `${count(records)} ${reason}`);
  return note(
    `Of the trace's ${counted(trace.records, 'record')}, ${count(trace.used)} were used, ${count(trace.merged)} merged and ${count(trace.skipped)} skipped`,
    skipped.length > 0 && ` (${skipped.join('; ')})`,
    `. ${trace.mapping}`,
  );
}

/** @param {Schema.RunResult | undefined} run */
export function causesView(run) {
  if (!run || run.causes.length === 0) return undefined;
  const lead =
    run.replications > 1
      ? `Means over ${count(run.replications)} runs, the costliest first.`
      : 'The costliest first.';
  const causes = run.causes.map((cause, i) => ({ ...cause, path: `run.causes.${i}` }));
  const rest = causes.length > CAUSES_IN_SIGHT + 2 ? causes.splice(CAUSES_IN_SIGHT) : [];
  const tableOf = (/** @type {typeof causes} */ some) =>
    table('Causes', some, [
      { title: 'Cause', kind: 'prose', cell: (cause) => cause.name },
      {
        title: 'Time lost',
        cell: (cause) => figure(`${cause.path}.lost_s`, cause.lost_s, seconds),
      },
      { title: 'Faults', cell: (cause) => figure(`${cause.path}.faults`, cause.faults, plain) },
      { title: 'Stops', cell: (cause) => plain(cause.interruptions) },
      { title: 'Effect', kind: 'text', cell: (cause) => cause.effect.replace('_', ' ') },
    ]);
  return card(
    { name: 'Causes', title: 'Failures by cause', lead },
    tableOf(causes),
    rest.length > 0 && folded(`${count(rest.length)} more causes`, tableOf(rest)),
    run.trace && describeTrace(run.trace),
  );
}

/**
 * The scenario's own policy, then the others.
 * @param {Schema.RunResult} run
 */
export function policiesOf(run) {
  return [
    { name: 'Base scenario', run, path: 'run' },
    ...run.policies.map((policy, i) => ({ ...policy, path: `run.policies.${i}.run` })),
  ];
}

/** @param {Schema.RunBreakdown} time */
function lossesOf(time) {
  const parts = partsOf(RUN_LOSSES, time);
  return [
    { label: 'Checkpoints', colour: 'green', family: 'checkpoints' },
    { label: 'Lost work', colour: 'red', family: 'lost_work' },
    { label: 'Recovery', colour: 'sky', family: 'recovery' },
    { label: 'Waiting for nodes', colour: 'purple', family: 'repairs' },
    { label: 'Degraded running', colour: 'grey', family: 'degraded' },
  ].map(({ family, ...look }) => ({
    ...look,
    value: sum(parts.filter((part) => part.family === family).map((part) => part.value)),
  }));
}

/** @param {{run: Schema.RunResult}} policy */
function replicasCell({ run: { replicas } }) {
  return replicas ? `${replicas.mean_running.toFixed(2)} of ${count(replicas.count)}` : 'all';
}

/** @param {Schema.RunResult} run */
export function bestPolicy(run) {
  return policiesOf(run).reduce((best, one) =>
    one.run.goodput.mean > best.run.goodput.mean ? one : best,
  );
}

/** @param {Schema.RunResult | undefined} run */
export function policiesView(run) {
  if (!run || run.policies.length === 0) return undefined;
  const policies = policiesOf(run);
  const best = bestPolicy(run);
  return card(
    {
      name: 'Policies',
      title: 'Policies side by side',
      lead: 'The time that each loses, on the same failures.',
    },
    stackedBars(
      policies.map(({ name, run: one }) => ({ label: name, parts: lossesOf(one.breakdown_s) })),
      seconds,
    ),
    table(
      'Policies',
      policies,
      [
        { title: 'Policy', kind: 'prose', cell: (one) => one.name },
        {
          title: 'Goodput',
          cell: (one) => figure(`${one.path}.goodput.mean`, one.run.goodput.mean, percent),
        },
        {
          title: 'Finishes in',
          cell: (one) => figure(`${one.path}.wall_time_s.mean`, one.run.wall_time_s.mean, seconds),
        },
        { title: 'Interruptions', cell: (one) => plain(one.run.interruptions.mean) },
        ...(policies.some((one) => one.run.replicas)
          ? [{ title: 'Replicas', cell: replicasCell }]
          : []),
        {
          title: 'Saves every',
          cell: ({ run: one }) =>
            one.tiers
              .map((tier) => (tier.interval_s ? seconds(tier.interval_s) : 'never'))
              .join(', '),
        },
        {
          title: 'Spares',
          cell: ({ run: one }) =>
            one.spares.pool === undefined ? 'unlimited' : count(one.spares.pool),
        },
      ],
      (one) => one.path === best.path,
    ),
  );
}
