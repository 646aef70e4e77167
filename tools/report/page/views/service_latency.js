// A service's percentiles, beside its limits and the closed form.
import { card, note } from '../lib/dom.js';
import { count, largeCount, percent, seconds } from '../lib/format.js';
import { table } from '../lib/table.js';
import { figuresOf, latenciesOf } from './service_figures.js';

const PERCENTILES = { p50: 'Median', p90: '90%', p99: '99%', mean: 'Mean' };

/** @param {Schema.ServingResult} serving */
function formNote(serving) {
  const form = serving.closed_form;
  if (!form) return undefined;
  const shown = figuresOf(serving);
  return note(
    `The closed form is for the mean: ${form.name}${form.exact ? ', which is exact' : ''}.`,
    ...(form.output_tokens_per_s === undefined || serving.offered_requests_per_s !== undefined
      ? []
      : [' It gives ', shown('closed_form.output_tokens_per_s', largeCount), ' output tokens/s.']),
    ...(form.rejected_fraction === undefined
      ? []
      : [
          ' It rejects ',
          shown('closed_form.rejected_fraction', percent),
          `, and the simulation ${percent(serving.rejected / serving.requests)}.`,
        ]),
  );
}

/** @param {Schema.ServicePageData} page */
export function latencyView({ result, limits }) {
  const { serving } = result;
  if (serving.completed === 0) return undefined;
  const shown = figuresOf(serving);
  const rows = [
    ...latenciesOf(result).map((row) => ({ ...row, limit: limits?.[row.key] })),
    { key: /** @type {const} */ ('wait_s'), name: 'Of that, in the queue', limit: undefined },
  ];
  const lead = [
    'Over the ',
    shown('completed', count),
    ' requests that completed in ',
    shown('duration_s', seconds),
    '.',
    !serving.stable && ' The queue keeps growing, so more requests would wait longer.',
  ];
  return card(
    { name: 'Latency', title: 'How long requests take', lead },
    table('Percentiles of latency', rows, [
      { title: 'Time', kind: 'text', cell: (row) => row.name },
      ...Object.entries(PERCENTILES).map(([key, title]) => ({
        title,
        cell: (/** @type {{key: string}} */ row) => shown(`${row.key}.${key}`, seconds),
      })),
      {
        title: 'Closed form',
        cell: ({ key }) =>
          serving.closed_form?.[key] !== undefined && shown(`closed_form.${key}`, seconds),
      },
      { title: 'Limit', cell: ({ limit }) => limit !== undefined && seconds(limit) },
    ]),
    formNote(serving),
  );
}
