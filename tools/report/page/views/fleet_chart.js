// Nodes against time, over the length of the queue. A click moves the replay there.
import { scaleFor } from '../lib/axes.js';
import { h } from '../lib/dom.js';
import { clock, count, counted, seconds } from '../lib/format.js';
import { clamp, countUpTo, largest } from '../lib/numbers.js';
import { surface } from '../lib/surface.js';
import { colour } from '../lib/theme.js';
import { withTooltip } from '../lib/tooltip.js';
import { describeNode } from './fleet_map.js';
import { during } from './fleet_story.js';

/**
 * @typedef {import('./fleet_story.js').FleetStory} FleetStory
 * @typedef {{from: number, to: number, width: number}} Sight
 */

// In pixels. From the top: marks, nodes, the queue, and the time axis.
const LEFT = 46;
const RIGHT = 8;
const MARKS = 22;
const BETWEEN = 26;
const QUEUE = 64;
const AXIS = 38;

/**
 * @param {Sight} sight
 * @param {number} time
 */
function xOf({ from, to, width }, time) {
  return LEFT + ((clamp(time, from, to) - from) / (to - from)) * (width - LEFT - RIGHT);
}

/**
 * @param {Sight} sight
 * @param {number} x
 */
function timeAt({ from, to, width }, x) {
  return from + ((x - LEFT) / (width - LEFT - RIGHT)) * (to - from);
}

/**
 * A panel's background and title, and the labels at its top and bottom.
 * @param {CanvasRenderingContext2D} pen
 * @param {Sight} sight
 * @param {{title: string, top: number, height: number, ends: [number, number]}} panel
 */
function paintPanel(pen, { width }, { title, top, height, ends }) {
  pen.fillStyle = colour('well');
  pen.fillRect(LEFT, top, width - LEFT - RIGHT, height);
  pen.fillStyle = colour('muted');
  pen.textAlign = 'left';
  pen.fillText(title, 0, top - 11);
  pen.textAlign = 'right';
  pen.fillText(count(ends[0]), LEFT - 6, top + 6);
  pen.fillText(count(ends[1]), LEFT - 6, top + height - 6);
}

/**
 * @param {CanvasRenderingContext2D} pen
 * @param {Sight} sight
 * @param {FleetStory} story
 * @param {import('./fleet_looks.js').Looks} looks
 * @param {number} height
 */
function paintNodes(pen, sight, story, looks, height) {
  const nodes = story.leaves.length;
  paintPanel(pen, sight, { title: 'Node', top: MARKS, height, ends: [0, nodes - 1] });
  const row = height / nodes;
  // A hairline parts a job from the next, where there is room for one.
  const less = (/** @type {number} */ length) => (length > 5 ? length - 1 : length);
  for (const spell of story.spells) {
    if (spell.to <= sight.from || spell.from >= sight.to) continue;
    const x = xOf(sight, spell.from);
    const width = less(xOf(sight, spell.to) - x);
    const { runs, slots } = spell;
    pen.fillStyle = looks.fillOf(spell);
    for (const slot of slots ?? [])
      pen.fillRect(x, MARKS + (runs[0] + slot / story.perNode) * row, width, row / story.perNode);
    for (let i = 0; !slots && i < runs.length; i += 2)
      pen.fillRect(x, MARKS + runs[i] * row, width, less((runs[i + 1] - runs[i] + 1) * row));
  }
  for (const { time, kind } of story.interruptions) {
    if (time < sight.from || time > sight.to) continue;
    pen.fillStyle = colour(kind === 'failure' ? 'red' : 'ink');
    pen.fillRect(xOf(sight, time) - 0.75, kind === 'failure' ? 2 : 11, 1.5, 8);
  }
}

/**
 * Each column of pixels shows the longest queue within its time.
 * @param {CanvasRenderingContext2D} pen
 * @param {Sight} sight
 * @param {FleetStory} story
 * @param {number} top
 */
function paintQueue(pen, sight, { queue: { times, lengths } }, top) {
  const columns = Array.from({ length: Math.max(sight.width - LEFT - RIGHT, 0) }, (_, i) => {
    const [first, end] = [i, i + 1].map((x) => countUpTo(times, timeAt(sight, LEFT + x)));
    return largest(lengths.slice(first - 1, end));
  });
  const most = Math.max(largest(columns), 1);
  paintPanel(pen, sight, { title: 'Jobs in the queue', top, height: QUEUE, ends: [most, 0] });
  pen.fillStyle = colour('muted');
  columns.forEach((length, i) => pen.fillRect(LEFT + i, top + QUEUE, 1, (-QUEUE * length) / most));
}

/**
 * @param {CanvasRenderingContext2D} pen
 * @param {Sight} sight
 * @param {number} top
 */
function paintTimeAxis(pen, sight, top) {
  const axis = { title: 'Time', quantity: seconds };
  const { title, ticks } = scaleFor(
    { ...axis, range: [sight.from, sight.to] },
    [],
    Math.floor(sight.width / 70),
  );
  pen.fillStyle = colour('muted');
  pen.textAlign = 'center';
  for (const { value, label } of ticks) {
    const x = xOf(sight, value);
    pen.fillRect(x - 0.5, top, 1, 4);
    pen.fillText(label, Math.min(x, sight.width - pen.measureText(label).width / 2), top + 13);
  }
  pen.fillText(title, (LEFT + sight.width) / 2, top + 30);
}

/**
 * @param {FleetStory} story
 * @param {import('./fleet_looks.js').Looks} looks
 * @param {import('./player.js').Player} player
 */
export function nodeChart(story, looks, player) {
  const nodes = story.leaves.length;
  const height = clamp(24 * nodes, 96, nodes > 256 ? 320 : 240);
  const queueTop = MARKS + height + BETWEEN;
  /** @type {Sight} */
  const sight = { from: 0, to: player.end, width: 0 };
  const cursor = h('div', { class: 'cursor', style: `height: ${queueTop + QUEUE}px` });
  const placeCursor = () => (cursor.style.left = `${xOf(sight, player.time)}px`);
  const chart = surface(
    'The job on each node, and the length of the queue, against time',
    () => queueTop + QUEUE + AXIS,
    (pen, width) => {
      sight.width = width;
      paintNodes(pen, sight, story, looks, height);
      paintQueue(pen, sight, story, queueTop);
      paintTimeAxis(pen, sight, queueTop + QUEUE);
      placeCursor();
    },
  );
  chart.element.append(cursor);
  chart.element.classList.add('seeks');
  withTooltip(chart.element, (x, y) => {
    const time = timeAt(sight, x);
    if (time < sight.from || time > sight.to) return undefined;
    const node = Math.floor(((y - MARKS) / height) * nodes);
    return [
      `${clock(time, player.end)}: ${counted(story.queueLengthAt(time), 'job')} waiting`,
      ...(node >= 0 && node < nodes ? describeNode(story, node, during(story.spells, time)) : []),
    ];
  });
  chart.element.addEventListener('click', ({ clientX }) => {
    const x = clientX - chart.element.getBoundingClientRect().left;
    player.seek(clamp(timeAt(sight, x), sight.from, sight.to));
  });
  // Painting is slow, so the chart turns a page when the time leaves it, and does not slide.
  const update = () => {
    const length = player.lengths[player.view];
    const zoomed = Math.abs(sight.to - sight.from - length) > 1e-6 * length;
    if (zoomed || player.time < sight.from || player.time > sight.to) {
      sight.from = clamp(player.time - 0.2 * length, 0, player.end - length);
      sight.to = sight.from + length;
      chart.redraw();
    }
    placeCursor();
  };
  return { ...chart, update };
}
