// From peak FLOP/s to useful work, loss by loss.
import { card, h } from '../lib/dom.js';
import { flops, percent, seconds } from '../lib/format.js';
import { legend } from '../lib/legend.js';
import { sum } from '../lib/numbers.js';
import { tableOfCells } from '../lib/table.js';
import { FAMILIES, partsOf, RUN_LOSSES, STEP_PARTS } from './parts.js';

/**
 * A level, or a loss from one. Both are shares of the peak.
 * @typedef {{label: string, colour: string, left: number, loss?: number, path?: string}} Row
 */

/**
 * @param {Schema.Result} result
 * @param {string} [path] Of the result in the JSON.
 */
export function waterfallRows(result, path) {
  const { run } = result;
  const step = result.mean_step ?? result.step;
  const hasModel = step.mfu > 0;
  /** @type {Row[]} */
  const rows = [
    { label: hasModel ? 'Peak FLOP/s' : 'All accelerator time', colour: 'grey', left: 1 },
  ];
  let left = 1;
  const lose = (
    /** @type {import('../lib/bars.js').Part[]} */ parts,
    /** @type {number} */ scale,
  ) => {
    for (const { label, colour, value } of parts) {
      if (!(Math.abs(value * scale) > 1e-12)) continue;
      left -= value * scale;
      rows.push({ label, colour, left, loss: value * scale });
    }
  };

  const goodput = run?.goodput.mean ?? 1;
  if (run) {
    // Goodput is a mean of ratios, so the mean times say only how its shortfall is shared.
    const losses = partsOf(RUN_LOSSES, run.breakdown_s);
    lose(losses, (1 - goodput) / sum(losses.map((loss) => loss.value)));
    rows.push({
      label: 'Goodput',
      colour: 'grey',
      left: goodput,
      path: `${path ? `${path}.` : ''}run.goodput.mean`,
    });
  }
  const usefulSeconds = hasModel ? step.mfu * step.time_s : step.breakdown_s.compute;
  const kernels = {
    label: 'Kernels below peak',
    colour: 'sky',
    value: step.breakdown_s.compute - usefulSeconds,
  };
  const parts = partsOf(STEP_PARTS, step.breakdown_s).filter((part) => part.key !== 'compute');
  lose([...parts, kernels], goodput / step.time_s);
  if (hasModel || rows.at(-1)?.loss || !run) {
    rows.push({
      label: 'Useful work',
      colour: 'blue',
      left: (goodput * usefulSeconds) / step.time_s,
    });
  }
  return rows;
}

/**
 * @param {Row} row
 * @param {number} totalSeconds
 */
function rowOf({ label, colour, left, loss, path }, totalSeconds) {
  // A loss is shown as the difference of two rounded levels, so that the column adds up exactly.
  const hundredths = (/** @type {number} */ share) => Math.round(share * 1e4);
  const shown = loss === undefined ? hundredths(left) : hundredths(left + loss) - hundredths(left);
  const sign = loss === undefined || shown === 0 ? '' : loss > 0 ? '−' : '+';
  const start = loss === undefined ? 0 : Math.min(left, left + loss);
  const width = Math.abs(loss ?? left);
  const style = `margin-left: min(${100 * start}%, 100% - 2px); width: ${100 * width}%; --tint: var(--${colour})`;
  const text = `${sign}${(Math.abs(shown) / 100).toFixed(2)}%`;
  return h(
    'tr',
    { class: loss === undefined ? 'level' : 'loss' },
    h('th', { scope: 'row' }, label),
    h('td', { class: 'track' }, h('div', { style })),
    h('td', {}, h('data', { value: loss ?? left, 'data-path': path }, text)),
    h('td', { class: 'time muted' }, seconds(width * totalSeconds)),
  );
}

/**
 * @param {Schema.Result} result
 * @param {string} [path] Of the result in the JSON.
 */
export function waterfallView(result, path) {
  const { run } = result;
  const step = result.mean_step ?? result.step;
  if (step.time_s === 0) return undefined;
  const rows = waterfallRows(result, path);
  const useful = rows[rows.length - 1].left;
  const peak = step.model_flops / step.time_s / step.mfu;
  const lead =
    step.mfu > 0
      ? `Of a peak of ${flops(peak)}, ${flops(peak * useful)} goes into training the model: ${percent(useful)}.`
      : `${percent(useful)} of the accelerators' time goes into useful work.`;
  const losses = FAMILIES.filter(({ colour }) =>
    rows.some((row) => row.loss && row.colour === colour),
  );
  const titles = [
    h('td', { colspan: 2 }),
    h('th', {}, 'Share'),
    h('th', { class: 'time' }, run ? 'Of the run' : 'Of the step'),
  ];
  return card(
    {
      name: 'Losses',
      title: step.mfu > 0 ? 'From peak to useful work' : 'Where the time goes',
      lead,
    },
    legend(losses),
    tableOfCells(
      { class: 'waterfall' },
      titles,
      rows.map((row) => rowOf(row, run?.wall_time_s.mean ?? step.time_s)),
    ),
  );
}
