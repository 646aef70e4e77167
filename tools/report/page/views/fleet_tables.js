// A shared cluster's node-time, waits, jobs and failures.
import { stackedBars } from '../lib/bars.js';
import { card, figure, figuresAt, note } from '../lib/dom.js';
import {
  count,
  counted,
  highShare,
  meanCount,
  number,
  percent,
  seconds,
  sentence,
} from '../lib/format.js';
import { table } from '../lib/table.js';
import { FLEET_PARTS, partsOf } from './parts.js';

/**
 * @template Row
 * @typedef {Row & {path: string}} Placed
 */

/**
 * @template Row
 * @param {Row[]} rows
 * @param {string} path Of their list.
 * @returns {Placed<Row>[]}
 */
function placed(rows, path) {
  return rows.map((row, i) => ({ ...row, path: `${path}.${i}` }));
}

/**
 * A column of the figure at `key` in each row for which it `tells`.
 * @template {{path: string}} Row
 * @param {string} title
 * @param {string} key
 * @param {(value: number) => string} format
 * @param {(row: Row) => unknown} [tells]
 * @returns {import('../lib/table.js').Column<Row>}
 */
function column(title, key, format, tells = () => true) {
  return { title, cell: (row) => Boolean(tells(row)) && figuresAt(row, row.path)(key, format) };
}

/** @param {Schema.FleetResult} fleet */
export function nodeTimeShares({ breakdown_node_s: breakdown, nodes, makespan_s: makespan }) {
  const capacity = nodes * makespan || 1;
  return partsOf(FLEET_PARTS, breakdown).map((part) => ({ ...part, value: part.value / capacity }));
}

/**
 * @param {Schema.FleetResult} fleet
 * @param {string} path
 */
export function nodeTimeView(fleet, path) {
  if (fleet.utilisation === 0) return undefined;
  const shown = figuresAt(fleet, path);
  const { program, program_coverage: coverage } = fleet.factors;
  const hours = (fleet.nodes * fleet.makespan_s) / 3600;
  return card(
    {
      name: 'Node-time',
      title: 'Where the node-time goes',
      lead: [
        `${counted(fleet.nodes, 'node')} for `,
        shown('makespan_s', seconds),
        ` make ${number(hours)} node-hours. Jobs hold `,
        shown('factors.scheduling', percent),
        ' of them, and ',
        shown('factors.runtime', percent),
        ' of that is useful work.',
      ],
    },
    stackedBars(
      nodeTimeShares(fleet)
        .filter((part) => part.value > 1e-12)
        .map((part) => ({ label: part.label, parts: [part] })),
      percent,
    ),
    program === undefined
      ? note("No job trains a model, so goodput takes the program's share as 100%.")
      : coverage < 0.9995 &&
          note(
            "Goodput takes the program's share as ",
            shown('factors.program', percent),
            ': the MFU of the jobs with a model, which did ',
            shown('factors.program_coverage', percent),
            ' of the useful work.',
          ),
  );
}

/**
 * @param {string} title
 * @param {Placed<Schema.FleetResult_Class>[]} rows
 */
function classTable(title, rows) {
  const ran = (/** @type {(typeof rows)[number]} */ row) => row.share > 0;
  const preempts = rows.some((row) => row.preemptions > 0);
  return table(`Waits by ${title.toLowerCase()}`, rows, [
    { title, kind: 'prose', cell: (row) => row.name },
    column('Jobs', 'job_count', count),
    column('Mean wait', 'wait_s.mean', seconds, ran),
    column('Median', 'wait_s.p50', seconds, ran),
    column('90% within', 'wait_s.p90', seconds, ran),
    column('99% within', 'wait_s.p99', seconds, ran),
    column('Share of use', 'share', percent),
    column('Goodput', 'goodput', percent, ran),
    preempts && column('Preemptions', 'preemptions', meanCount),
  ]);
}

/**
 * @param {Schema.FleetResult} fleet
 * @param {string} path
 */
export function waitsView(fleet, path) {
  if (fleet.utilisation === 0) return undefined;
  const shown = figuresAt(fleet, path);
  return card(
    {
      name: 'Waits',
      title: 'Who waits',
      lead: "A wait lasts until the job's first start. Its goodput is its useful time over the time from its submission to its end.",
    },
    classTable('Size', placed(fleet.by_size, `${path}.by_size`)),
    fleet.by_group.length > 0 && classTable('Group', placed(fleet.by_group, `${path}.by_group`)),
    fleet.erlang &&
      note(
        `For ${counted(fleet.erlang.servers, 'job')} at a time, Erlang C gives a mean wait of `,
        shown('erlang.wait_s', seconds),
        ', and the simulation ',
        shown('wait_s.mean', seconds),
        '. It has ',
        shown('erlang.wait_chance', percent),
        ' of jobs wait, and the simulation ',
        shown('wait_chance', percent),
        '.',
      ),
  );
}

/** @param {Schema.FleetResult} fleet */
export function unservedView({ unserved }) {
  if (unserved.length === 0) return undefined;
  return card(
    { name: 'Not served', title: 'Jobs that are not served' },
    table('Jobs that are not served', unserved, [
      {
        title: 'Job',
        kind: 'prose',
        cell: (row) => [row.name, row.count > 1 && ` and ${count(row.count - 1)} more`],
      },
      { title: 'Why', kind: 'remark', cell: (row) => sentence(row.reason) },
    ]),
  );
}

/** @param {Placed<Schema.FleetResult_Job>} job */
function serviceNote({ name, serving, path }) {
  if (!serving) return undefined;
  if (serving.completed === 0) return note(`${name} completes no request.`);
  const shown = figuresAt(serving, `${path}.serving`);
  return note(
    `${name}${serving.stable ? '' : ' is unstable. It'} serves `,
    shown('requests_per_s', number),
    ' requests/s, 99% of them within ',
    shown('latency_s.p99', seconds),
    '.',
    serving.slo_met !== undefined &&
      ` Its limits are ${serving.slo_met ? 'met' : 'missed'}: ${highShare(serving.slo_attainment)} are within them.`,
  );
}

/** @param {Schema.FleetPageData} page */
export function jobsView({ result: { fleet }, job_places: places }) {
  const rows = fleet.jobs.map((job, i) => ({ ...job, path: `fleet.jobs.${places[i]}` }));
  const ran = (/** @type {Placed<Schema.FleetResult_Job>} */ job) => job.finish_s > 0;
  const worst = fleet.contention?.worst_slowdown ?? 0;
  return card(
    {
      name: 'Jobs',
      title: 'The jobs',
      lead:
        rows.length < fleet.job_count &&
        `${count(rows.length)} of ${count(fleet.job_count)}: the largest, and the longest wait. --json lists more.`,
    },
    table('Jobs', rows, [
      { title: 'Job', kind: 'prose', cell: (job) => job.name },
      { title: 'Group', kind: 'text', cell: (job) => job.group },
      column('Accelerators', 'accelerators', count),
      column('Wait', 'wait_s', seconds, ran),
      column('Ends at', 'finish_s', seconds, ran),
      column('Goodput', 'goodput', percent, ran),
      column('Step', 'step_time_s', seconds, (job) => job.step_time_s),
      column('Step alone', 'step_time_alone_s', seconds, (job) => job.step_time_alone_s),
      column('Preemptions', 'preemptions', meanCount, (job) => job.preemptions),
      column('Failures', 'failures', meanCount, (job) => job.failures),
      { title: 'Fate', kind: 'text', cell: (job) => job.state?.replace('_', ' ') },
    ]),
    worst >= 1.005 &&
      note(
        'At worst, shared links make a step take ',
        figure('fleet.contention.worst_slowdown', worst, number),
        ' times as long.',
      ),
    rows.map(serviceNote),
  );
}

/** @param {Schema.FleetResult} fleet */
export function failuresView(fleet) {
  const { causes, spares, failure_trace: trace } = fleet;
  if (causes.length === 0 && !trace) return undefined;
  const shown = figuresAt(fleet, 'fleet');
  const pools = () => [
    ' The closed form gives ',
    shown('spares.needed_pooled', count),
    ' for one pool, and ',
    shown('spares.needed_apart', count),
    ' for a pool for each job.',
  ];
  const lead = spares && [
    `Spares: ${spares.pool === undefined ? 'unlimited' : count(spares.pool)}. On average `,
    shown('spares.mean_nodes_down', number),
    ' nodes are in repair, and at most ',
    shown('spares.peak_nodes_down', meanCount),
    ...(spares.pool === undefined
      ? []
      : ['. The pool is large enough for ', shown('spares.covered', percent), ' of the time']),
    '. A pool of ',
    shown('spares.needed', count),
    ' would have covered 99% of the time.',
    ...(spares.needed_pooled === undefined ? [] : pools()),
  ];
  return card(
    { name: 'Failures', title: 'Failures and spares', lead },
    causes.length > 0 &&
      table('Causes', placed(causes, 'fleet.causes'), [
        { title: 'Cause', kind: 'prose', cell: (cause) => cause.name },
        column('Faults', 'faults', meanCount),
        column('Jobs stopped', 'jobs_stopped', meanCount),
        column('Most by one fault', 'most_jobs_stopped', count),
      ]),
    trace && note(`From a trace with ${counted(trace.used, 'fault')}. ${trace.mapping}`),
  );
}
