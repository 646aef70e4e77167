// The few figures that sum a result up, alone or beside those of a pinned one.
import { h } from '../../../report/page/lib/dom.js';
import {
  binaryBytes,
  dollars,
  highShare,
  largeCount,
  percent,
  seconds,
  signed,
} from '../../../report/page/lib/format.js';

/** @typedef {{label: string, value: number, format: (value: number) => string, text: string}} Figure */

/**
 * None for the result of a study, whose own page leads with its answer.
 * @param {Partial<Schema.Result>} result
 * @returns {Figure[]}
 */
export function figuresOf({ step, run, memory, cost, serving, fleet }) {
  /** @type {[string, number | undefined, Figure['format'], (string | false | undefined)?][]} */
  const rows = [
    ['Step time', step?.time_s, seconds, memory?.fits === false && 'does not fit'],
    ['Finishes in', run?.forecast.wall_time_s.p50, seconds],
    ['Goodput', run?.goodput.mean, percent],
    ['Mean wait', fleet?.wait_s.mean, seconds, fleet?.stable === false && 'and growing'],
    ['Utilisation', fleet?.utilisation, percent],
    ["The cluster's goodput", fleet?.goodput, percent],
    ['Latency, p99', serving?.latency_s?.p99, seconds, serving?.stable === false && 'and growing'],
    ['First token, p99', serving?.output_tokens ? serving.ttft_s?.p99 : undefined, seconds],
    ['Output tokens/s', serving?.output_tokens_per_s || undefined, largeCount],
    ['Within the limits', serving?.slo_attainment, highShare],
    ['Memory', memory?.peak_bytes || undefined, binaryBytes],
    [`Cost of the ${cost?.per}`, serving ? undefined : cost?.dollars, dollars],
  ];
  return rows.flatMap(([label, value, format, caveat]) =>
    value === undefined
      ? []
      : { label, value, format, text: format(value) + (caveat ? ` (${caveat})` : '') },
  );
}

/**
 * A share changes by points, and anything else by a share of itself.
 * @param {Figure} before
 * @param {Figure} after
 */
function change(before, after) {
  const difference = after.value - before.value;
  if (difference === 0) return 'same';
  if ([percent, highShare].includes(after.format))
    return signed(percent)(difference).replace('%', ' points');
  return before.value > 0
    ? signed(percent)(difference / before.value)
    : signed(after.format)(difference);
}

/**
 * @param {Figure[]} pinned
 * @param {Figure[]} current
 */
export function differenceTable(pinned, current) {
  const labels = [...new Set([...pinned, ...current].map(({ label }) => label))];
  const columns = labels.map((label) => {
    const [before, after] = [pinned, current].map((all) => all.find((one) => one.label === label));
    return [before?.text, after?.text, before && after && change(before, after)];
  });
  const rows = ['Pinned', 'Now', 'Change'].map((name, row) =>
    h(
      'tr',
      {},
      h('th', { scope: 'row', class: 'text' }, name),
      columns.map((cells) => h('td', {}, cells[row])),
    ),
  );
  const head = h(
    'tr',
    {},
    h('td'),
    labels.map((label) => h('th', { scope: 'col' }, label)),
  );
  return (
    labels.length > 0 &&
    h(
      'div',
      { class: 'scroll', tabindex: 0 },
      h('table', {}, h('thead', {}, head), h('tbody', {}, rows)),
    )
  );
}
