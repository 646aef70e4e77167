// A timeline's columns as spans in seconds, each with its name and colour.
import { capitalised } from '../lib/format.js';
import { STEP_PARTS } from './parts.js';

/**
 * @typedef {import('./parts.js').Look} Look
 * @typedef {{start: number, end: number, look: Look, microbatch: number, chunk: number}} Span
 * @typedef {{name: string, rank: number, passes: Span[], waits: Span[], transfers: Span[], critical: Span[]}} Lane
 */

/** @type {Map<string, Look>} */
const LOOKS = new Map([
  ...Object.entries(STEP_PARTS),
  ['forward', { label: 'Forward', colour: 'sky' }],
  ['backward', { label: 'Backward', colour: 'blue' }],
  ['input gradient', { label: 'Input gradient', colour: 'blue' }],
  ['weight gradient', { label: 'Weight gradient', colour: 'green' }],
  ['optimizer', { label: 'Optimizer and serial work', colour: 'grey' }],
  ['serial', { label: 'Serial work', colour: 'yellow' }],
]);

/**
 * @param {Schema.TimelineDrawing} timeline
 * @returns {Lane[]}
 */
export function lanesOf({ lanes, kinds, tick_s: tick }) {
  const looks = kinds.map(
    (kind) => LOOKS.get(kind) ?? { label: capitalised(kind), colour: 'blue' },
  );
  const spansOf = (/** @type {Schema.TimelineDrawing_Spans} */ columns) => {
    let end = 0;
    return columns.gap.map((gap, i) => {
      const start = end + gap;
      end = start + columns.length[i];
      const [microbatch = -1, chunk = -1] = [columns.microbatch[i], columns.chunk[i]];
      return {
        start: start * tick,
        end: end * tick,
        look: looks[columns.kind[i]],
        microbatch,
        chunk,
      };
    });
  };
  return lanes.map((lane) => ({
    name: lane.stream > 0 ? `${lane.name}/${lane.stream}` : lane.name,
    rank: lane.rank,
    passes: spansOf(lane.passes),
    waits: spansOf(lane.waits),
    transfers: spansOf(lane.transfers),
    critical: spansOf(lane.critical),
  }));
}
