// A service over time: its queues and KV cache, the wake of its failures, and its availability.
import { card, folded, note, pair } from '../lib/dom.js';
import { count, counted, highShare, largeCount, number, percent, seconds } from '../lib/format.js';
import { legend } from '../lib/legend.js';
import { largest } from '../lib/numbers.js';
import { plotOf } from '../lib/plot.js';
import { table } from '../lib/table.js';
import { askedShare, figuresOf, hasTokens, limitRule } from './service_figures.js';

/**
 * @typedef {Schema.ServingResult_Sample} Sample
 * @typedef {[label: string, colour: string, valueOf: (sample: Sample) => number | undefined]} Line
 */

const UNNOTICED = { label: 'Crashed, and not yet noticed', colour: 'red' };
const RECOVERING = { label: 'Noticed, and not yet back', colour: 'grey' };
// More would run together, and hide the lines.
const MOST_SHADED = 50;

/** @param {Schema.ServingResult} serving */
function outageSpans({ outage_events: outages }) {
  if (outages.length > MOST_SHADED) return [];
  return outages
    .flatMap((outage) => [
      { ...UNNOTICED, from: outage.start_s, to: outage.noticed_s },
      { ...RECOVERING, from: outage.noticed_s, to: outage.end_s },
    ])
    .filter(({ from, to }) => to > from);
}

/**
 * @param {Schema.ServingResult} serving
 * @param {Omit<import('../lib/axes.js').Axis, 'fromZero'>} y
 * @param {Line[]} lines
 * @param {{byArrival?: boolean, rules?: import('../lib/plot.js').Rule[]}} [options]
 */
function overTime(serving, y, lines, { byArrival = false, rules = [] } = {}) {
  const { timeline } = serving;
  const title = byArrival ? 'Time of arrival' : 'Time';
  /** @type {import('../lib/plot.js').Plot} */
  const plot = {
    x: { title, quantity: seconds, range: [0, timeline[timeline.length - 1].time_s] },
    y: { ...y, fromZero: true },
    series: lines.map(([label, colour, valueOf]) => ({
      label,
      colour,
      draw: 'line',
      // The last stretch is cut short, which would make a spike of its rates.
      points: timeline.slice(0, -1).map((one) => ({ x: one.time_s, y: valueOf(one) ?? NaN })),
      // Where nothing arrives the line breaks, and a point by itself needs a marker.
      ...(byArrival && { marker: 'dot', radius: 1.25 }),
    })),
    spans: outageSpans(serving),
    rules,
  };
  return plotOf(`${y.title} against ${title.toLowerCase()}`, plot, 230).element;
}

/** @param {Schema.ServingResult} serving */
function outageLegend(serving) {
  const keys = outageSpans(serving).map((span) => ({ ...span, shape: 'pale' }));
  return keys.length > 0 && legend(keys);
}

/** @param {Schema.ServicePageData} page */
export function queuesView({ result: { serving, model } }) {
  const { timeline } = serving;
  if (timeline.length < 2) return undefined;
  const most = largest(timeline.map((sample) => sample.waiting));
  const worst = timeline.find((sample) => sample.waiting === most);
  const lead =
    worst && most > 0
      ? `The longest queue in the picture holds ${counted(most, 'request')}, after ${seconds(worst.time_s)}.`
      : 'No request waits at any of the moments in the picture.';
  const requests = { title: 'Requests', quantity: largeCount, whole: true };
  const tokens = { title: 'Output tokens a second', quantity: largeCount };
  return card(
    { name: 'Queues', title: model ? 'Queues and KV cache over time' : 'Queues over time', lead },
    outageLegend(serving),
    pair(
      overTime(serving, requests, [
        ['Waiting', 'orange', (sample) => sample.waiting],
        ['Running', 'blue', (sample) => sample.running],
      ]),
      model &&
        overTime(serving, { title: 'KV cache in use', quantity: percent, ceiling: 1 }, [
          ['KV cache', 'green', (sample) => sample.kv_used_fraction],
        ]),
    ),
    pair(
      overTime(serving, { title: 'Arrivals a second', quantity: largeCount }, [
        ['Arrivals', 'purple', (sample) => sample.arrivals_per_s],
      ]),
      hasTokens(serving) &&
        overTime(serving, tokens, [['Completed', 'blue', (sample) => sample.output_tokens_per_s]]),
    ),
    note(
      `The points are ${seconds(timeline[1].time_s - timeline[0].time_s)} apart. Rates are means over that time, and the rest is as it stands at the point.`,
      hasTokens(serving) && " An answer's tokens count when it ends.",
    ),
  );
}

/** @param {Schema.ServingResult} serving */
function outageLead(serving) {
  const { outage_events: outages, failures } = serving;
  if (!failures || outages.length === 0) return [];
  const shown = figuresOf(serving);
  const [{ replica, start_s: start, noticed_s: noticed, end_s: end }] = outages;
  const back =
    end <= serving.duration_s
      ? `is back after ${seconds(end - start)}`
      : 'is not back before the load ends';
  return [
    ...(outages.length === 1
      ? [
          `Replica ${replica} stops at ${seconds(start)}, is noticed after ${seconds(noticed - start)}, and ${back}. `,
        ]
      : ['Replicas stop ', shown('failures.outages', count), ' times. ']),
    'Requests are sent again ',
    shown('failures.retries', count),
    ' times, and ',
    shown('failed', count),
    ' fail. ',
  ];
}

/** @param {Schema.ServingResult} serving */
function scalingLead(serving) {
  if (!serving.autoscale) return [];
  const shown = figuresOf(serving);
  return [
    'The service pays for ',
    shown('pools.0.mean_replicas', number),
    ' replicas on average, and for ',
    shown('autoscale.peak_replicas', count),
    ' at the most. Cold starts: ',
    shown('autoscale.starts', count),
    ', of ',
    shown('autoscale.cold_start_s', seconds),
    ' each. ',
  ];
}

/** @param {Schema.ServingResult} serving */
function outageTable({ outage_events: outages, duration_s: duration }) {
  return table('Outages', outages, [
    { title: 'Replica', cell: (outage) => count(outage.replica) },
    { title: 'Cause', kind: 'text', cell: (outage) => outage.cause },
    { title: 'Stops at', cell: (outage) => seconds(outage.start_s) },
    { title: 'Noticed after', cell: (outage) => seconds(outage.noticed_s - outage.start_s) },
    {
      title: 'Back after',
      cell: ({ start_s: start, end_s: end }) =>
        end > duration ? 'the load' : seconds(end - start),
    },
  ]);
}

/** @param {Schema.ServicePageData} page */
export function wakeView({ result: { serving, model }, limits }) {
  const { timeline, outage_events: outages } = serving;
  if (timeline.length < 2 || (outages.length === 0 && !serving.autoscale)) return undefined;
  const most = largest(timeline.map((sample) => sample.mean_ttft_s ?? 0));
  const worst = timeline.find((sample) => sample.mean_ttft_s === most);
  const lead = [
    ...outageLead(serving),
    ...scalingLead(serving),
    worst &&
      `Requests that arrive at about ${seconds(worst.time_s)} wait longest for ${model ? 'their first token' : 'their answer'}: ${seconds(most)} on average.`,
  ];
  const latency = { title: model ? 'First token, mean' : 'Latency, mean', quantity: seconds };
  const attained = limits ? 'Within the limits' : 'Completed';
  return card(
    outages.length > 0
      ? { name: 'Failures', title: "A failure's wake", lead }
      : { name: 'Autoscaling', title: 'Replicas follow the load', lead },
    outageLegend(serving),
    overTime(serving, { title: 'Replicas up', quantity: largeCount, whole: true }, [
      ['Replicas up', 'green', (sample) => sample.replicas_up],
    ]),
    pair(
      overTime(serving, latency, [['Mean', 'blue', (sample) => sample.mean_ttft_s]], {
        byArrival: true,
        rules: limitRule(model ? limits?.ttft_s : limits?.latency_s, seconds),
      }),
      overTime(
        serving,
        { title: attained, quantity: percent, range: [0, 1] },
        [[attained, 'purple', (sample) => sample.slo_attainment]],
        { byArrival: true },
      ),
    ),
    outages.length > MOST_SHADED && note(`Outages are shaded only up to ${MOST_SHADED} of them.`),
    outages.length > 1 && folded(`Show ${count(outages.length)} outages`, outageTable(serving)),
  );
}

/** @param {Schema.ServicePageData} page */
export function availabilityView({ result: { serving }, limits }) {
  const { availability, pools } = serving;
  if (!availability) return undefined;
  const shown = figuresOf(serving);
  const share = (/** @type {number} */ value) => highShare(value, limits?.availability);
  const enough = `At least ${count(availability.needed_replicas)} of ${counted(availability.running_replicas, 'replica')}`;
  const rows = [
    ['One replica', 'replica'],
    [pools.length > 1 ? `${enough}, and enough for prefill` : enough, 'service'],
    ['The same, if replicas fail independently', 'closed_form'],
  ];
  const lead = [
    'Over ',
    shown('availability.simulated_s', seconds),
    ' with ',
    shown('availability.outages', count),
    ' outages. Given a spare node, a replica is back after ',
    shown('failures.recovery_s', seconds),
    '.',
  ];
  return card(
    { name: 'Availability', title: 'How often it is up', lead },
    table('Availability', rows, [
      { title: 'What', kind: 'prose', cell: ([name]) => name },
      { title: 'Share of the time', cell: ([, key]) => shown(`availability.${key}`, share) },
    ]),
    limits &&
      note(`Enough replicas must be up for ${askedShare(limits.availability)} of the time.`),
  );
}
