// Where each pool's time goes, and the KV cache.
import { stackedBars } from '../lib/bars.js';
import { card, note } from '../lib/dom.js';
import {
  binaryBytes,
  bytes,
  capitalised,
  count,
  counted,
  largeCount,
  number,
  percent,
  seconds,
} from '../lib/format.js';
import { table } from '../lib/table.js';
import { partsOf, SERVICE_PARTS } from './parts.js';
import { figuresOf } from './service_figures.js';

// A smaller part of the time is a residue of rounding.
const ROUNDING_SHARE = 1e-9;

/** @param {Schema.ServingParallelism | undefined} layout */
function describeLayout({ tensor = 1, pipeline = 1, expert = 1 } = {}) {
  const degrees = Object.entries({ tensor, pipeline, expert })
    .filter(([, degree]) => degree > 1)
    .map(([axis, degree]) => `${axis} ${degree}`);
  if (expert > tensor) degrees.push('data-parallel attention');
  return degrees.length > 0 ? ` (${degrees.join(', ')})` : '';
}

/**
 * @param {Schema.Result} result
 * @param {number} index
 */
function poolView({ serving, model, scenario }, index) {
  const pool = serving.pools[index];
  const shown = figuresOf(serving);
  const path = `pools.${index}`;
  const asked = scenario.serving;
  const layout = (pool.role === 'prefill' && asked?.prefill?.parallelism) || asked?.parallelism;
  const rows = partsOf(SERVICE_PARTS, pool.breakdown_s)
    .map((part) => ({ ...part, value: part.value / serving.duration_s }))
    .filter((part) => part.value > ROUNDING_SHARE)
    .map((part) => ({ label: part.label, parts: [{ ...part, label: 'Share of the time' }] }));
  const lead = [
    counted(pool.replicas, 'replica'),
    model &&
      ` of ${counted(pool.accelerators_per_replica, 'accelerator')}${describeLayout(layout)}`,
    ', ',
    shown(`${path}.utilisation`, percent),
    ' busy while up',
    ...(asked?.max_batch === 1
      ? []
      : [', with ', shown(`${path}.mean_batch`, number), ' requests in a mean step']),
    '.',
  ];
  const role = pool.role === 'serve' ? '' : `${pool.role} `;
  return card(
    {
      name: role ? capitalised(pool.role) : 'Time',
      title: `Where a ${role}replica's time goes`,
      lead,
    },
    stackedBars(rows, percent),
    model &&
      note(
        'An accelerator holds ',
        shown(`${path}.weight_bytes`, binaryBytes),
        ' of weights and ',
        shown(`${path}.kv_bytes`, binaryBytes),
        ' of KV cache.',
      ),
  );
}

/**
 * In the order in which a request meets them.
 * @param {Schema.Result} result
 */
export function poolViews(result) {
  return result.serving.pools.map((_, index) => poolView(result, index)).reverse();
}

/** @param {Schema.Result} result */
export function kvView({ serving, model }) {
  if (!model) return undefined;
  const { kv, transfers } = serving;
  const shown = figuresOf(serving);
  /** @type {[applies: boolean, name: string, path: string, format: (value: number) => string][]} */
  const facts = [
    [true, 'In use, on average', 'kv.mean_used_fraction', percent],
    [true, 'In use, at the most', 'kv.peak_used_fraction', percent],
    [kv.prefix_hit_fraction > 0, 'Prompt tokens found in it', 'kv.prefix_hit_fraction', percent],
    [kv.preemptions > 0, 'Preemptions', 'kv.preemptions', count],
    [kv.recomputed_tokens > 0, 'Tokens recomputed', 'kv.recomputed_tokens', largeCount],
    [Boolean(transfers), 'A transfer from prefill, mean', 'transfers.mean_s', seconds],
    [Boolean(transfers), 'The same with the fabric to itself', 'transfers.mean_alone_s', seconds],
    [Boolean(transfers), 'Its wait for a decode replica', 'transfers.mean_wait_s', seconds],
    [Boolean(serving.tokens_per_step), 'Tokens that a step yields', 'tokens_per_step', number],
  ];
  const lead = [
    `A ${transfers ? 'decode ' : ''}replica holds `,
    shown('kv.capacity_tokens', largeCount),
    ' tokens, at ',
    shown('kv.bytes_per_token', bytes),
    ' each.',
  ];
  return card(
    { name: 'KV cache', title: 'The KV cache', lead },
    table(
      'The KV cache',
      facts.filter(([applies]) => applies),
      [
        { title: 'Figure', kind: 'prose', cell: ([, name]) => name },
        { title: 'Value', cell: ([, , path, format]) => shown(path, format) },
      ],
    ),
  );
}
