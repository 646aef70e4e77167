// What the views of a service share: its figures by path, and the latencies that it has.
import { figuresAt } from '../lib/dom.js';

/**
 * The figure at a path within `serving`, such as "ttft_s.p99".
 * @param {Schema.ServingResult} serving
 */
export function figuresOf(serving) {
  return figuresAt(serving, 'serving');
}

const LATENCIES = /** @type {const} */ ([
  { key: 'ttft_s', name: 'First token' },
  { key: 'tpot_s', name: 'Per token' },
  { key: 'latency_s', name: 'Total latency' },
]);

/**
 * A synthetic service has only a total latency, and answers of one token no time per token.
 * @param {Schema.Result} result
 */
export function latenciesOf({ model, serving }) {
  return LATENCIES.filter(({ key }) => (model || key === 'latency_s') && serving[key].mean > 0);
}

/** @param {Schema.ServingResult} serving */
export function hasTokens(serving) {
  return serving.dollars_per_million_tokens !== undefined;
}

/**
 * A limit, as a line across a plot.
 * @param {number | undefined} value
 * @param {(value: number) => string} format
 * @returns {import('../lib/plot.js').Rule[]}
 */
export function limitRule(value, format) {
  return value === undefined
    ? []
    : [{ axis: 'y', value, label: `limit ${format(value)}`, colour: 'red' }];
}

/**
 * A share as the scenario asks for it: "99.9%".
 * @param {number} share
 */
export function askedShare(share) {
  return `${Number((100 * share).toPrecision(10))}%`;
}
