// The phases of a run, each with its step and its time.
import { stackedBars } from '../lib/bars.js';
import { card, figure, h, note } from '../lib/dom.js';
import { binaryBytes, count, largeCount, percent, seconds } from '../lib/format.js';
import { table } from '../lib/table.js';
import { timeByFamily } from './parts.js';

/**
 * @param {Schema.Result} result
 * @param {string} [path] Of the result in the JSON.
 */
export function phasesView({ phases }, path) {
  if (phases.length === 0) return undefined;
  const at = (/** @type {number} */ i) => `${path ? `${path}.` : ''}phases.${i}`;
  const main = phases.find((phase) => phase.main)?.name;
  return card(
    {
      name: 'Phases',
      title: 'The phases of the run',
      lead: "Where the time of each one's step goes.",
    },
    stackedBars(
      phases.map(({ name, step }) => ({ label: name, parts: timeByFamily(step) })),
      seconds,
    ),
    table('Phases', phases, [
      { title: 'Phase', kind: 'text', cell: (phase) => phase.name },
      { title: 'Tokens', cell: (phase, i) => figure(`${at(i)}.tokens`, phase.tokens, largeCount) },
      { title: 'Batch', cell: (phase) => count(phase.global_batch) },
      { title: 'Context', cell: (phase) => count(phase.sequence_length) },
      { title: 'Layout', kind: 'text', cell: (phase) => phase.layout },
      { title: 'MFU', cell: ({ step }, i) => figure(`${at(i)}.step.mfu`, step.mfu, percent) },
      {
        title: 'Memory',
        cell: ({ memory }) =>
          h(
            'span',
            { class: memory.verdict === 'fits' ? undefined : 'alarm' },
            binaryBytes(memory.peak_bytes),
            { fits: '', tight: ', tight' }[memory.verdict] ?? ', too much',
          ),
      },
      { title: 'Goodput', cell: (phase, i) => figure(`${at(i)}.goodput`, phase.goodput, percent) },
      {
        title: 'Time',
        cell: (phase, i) => figure(`${at(i)}.wall_time_s.mean`, phase.wall_time_s.mean, seconds),
      },
    ]),
    note(
      `Elsewhere on this page, the step and the network are those of ${main}, and the memory is the fullest phase's.`,
    ),
  );
}
