// One policy in the replay: its map of the cluster, its counts and its caption.
import { fill, h } from '../lib/dom.js';
import { clock, count, percent } from '../lib/format.js';
import { legend, swatch } from '../lib/legend.js';
import { clamp, countUpTo } from '../lib/numbers.js';
import { surface } from '../lib/surface.js';
import { colour } from '../lib/theme.js';

/**
 * @typedef {import('./replay_story.js').Story} Story
 * @typedef {{name: string, colour: string, story: Story, pool?: number}} Racer
 * @typedef {{time: number, end: number, linger: number}} Moment A fault keeps its ring for `linger`.
 */

/** @type {Record<import('./replay_story.js').NodeState, import('../lib/legend.js').Key>} In rising order of concern. */
const STATES = {
  healthy: { label: 'Healthy', colour: 'line' },
  swapped: { label: 'Swapped for a spare', colour: 'sky' },
  repaired: { label: 'Repaired', colour: 'green' },
  degraded: { label: 'Degraded or on notice', colour: 'yellow' },
  vacant: { label: 'Empty: no spare', colour: 'ink' },
  failed: { label: 'Failed', colour: 'red' },
};
const CONCERN = Object.keys(STATES);
const MOST_CELLS = 4096;
const MOST_IN_WORKSHOP = 80;

/** @param {number} nodes */
export function mapLegend(nodes) {
  const each = Math.ceil(nodes / MOST_CELLS);
  const scale = h('li', {}, each > 1 ? `A square is ${count(each)} nodes:` : 'A square is a node:');
  const keys = legend([
    ...Object.values(STATES),
    { label: 'Just hit', colour: 'red', shape: 'ring' },
  ]);
  keys.prepend(scale);
  return keys;
}

/**
 * @param {number} nodes
 * @param {number} width
 */
function gridFor(nodes, width) {
  const each = Math.ceil(nodes / MOST_CELLS);
  const cells = Math.ceil(nodes / each);
  const wanted = clamp(Math.sqrt((width * 130) / cells), 4, 34);
  const about = Math.max(8, 8 * Math.round(width / wanted / 8));
  const columns =
    [0, -8, 8, -16, 16]
      .map((by) => about + by)
      .find((even) => even > about / 2 && cells % even === 0) ?? about;
  const size = Math.min(width / columns, 40);
  return { each, cells, columns, size, height: Math.ceil(cells / columns) * size };
}

/**
 * @param {CanvasRenderingContext2D} pen
 * @param {number} width
 * @param {Story} story
 * @param {Moment} moment
 */
function paintMap(pen, width, story, { time, linger }) {
  const { each, cells, columns, size } = gridFor(story.nodes.length, width);
  const gap = size > 12 ? 2 : 1;
  const corner = (/** @type {number} */ cell) => [
    (cell % columns) * size,
    Math.floor(cell / columns) * size,
  ];
  for (let cell = 0; cell < cells; cell++) {
    const worst = story.nodes
      .slice(cell * each, (cell + 1) * each)
      .reduce((a, b) => (CONCERN.indexOf(b) > CONCERN.indexOf(a) ? b : a));
    const [x, y] = corner(cell);
    pen.fillStyle = colour(STATES[worst].colour);
    pen.fillRect(
      Math.round(x),
      Math.round(y),
      Math.round(x + size) - Math.round(x) - gap,
      Math.round(y + size) - Math.round(y) - gap,
    );
  }
  pen.lineWidth = 2;
  const recent = story.faults.slice(
    countUpTo(story.faultTimes, time - linger),
    countUpTo(story.faultTimes, time),
  );
  for (const fault of recent.slice(-20)) {
    const age = (time - fault.time) / linger;
    pen.strokeStyle = colour('red', 1 - age);
    for (const node of fault.nodes.slice(0, 16)) {
      const [x, y] = corner(Math.floor(node / each));
      pen.beginPath();
      pen.arc(
        x + (size - gap) / 2,
        y + (size - gap) / 2,
        0.7 * size + 4 + 10 * age,
        0,
        2 * Math.PI,
      );
      pen.stroke();
    }
  }
}

/**
 * The nodes that have just come back, then those that are away from the map.
 * @param {Story} story
 * @param {Moment} moment
 */
function workshopOf({ latest, repairs }, { time, linger }) {
  const squares = (/** @type {number} */ nodes, /** @type {string} */ tint) =>
    Array.from({ length: Math.min(nodes, MOST_IN_WORKSHOP) }, () => swatch(tint));
  return [
    h('span', {}, 'Workshop'),
    ...squares(repairs.length - countUpTo(repairs, time - linger), STATES.repaired.colour),
    ...squares(latest.nodesDown, STATES.failed.colour),
  ];
}

/**
 * What happened last, and what it cost. What is still to come of it is dimmed.
 * @param {Story} story
 * @param {Moment} moment
 */
function captionOf(story, { time, end }) {
  const incident = story.incident();
  const line = (/** @type {import('./replay_story.js').Event[]} */ events) =>
    h(
      'p',
      {},
      h('b', {}, `${clock(events[0].time, end)} `),
      events.map((event) =>
        h('span', { class: event.time > time ? 'muted' : undefined }, `${event.caption} `),
      ),
    );
  const since = story.latest.time > (incident.at(-1)?.time ?? -1) || story.latest.kind === 'finish';
  return [incident.length > 0 && line(incident), since && line([story.latest])];
}

/**
 * @param {Racer} racer
 * @param {Moment} moment Read at each update.
 * @param {boolean} alone
 */
export function racerPanel({ name, colour: tint, story, pool }, moment, alone) {
  const map = surface(
    `Map of the cluster: ${name}`,
    (width) => gridFor(story.nodes.length, width).height,
    (pen, width) => paintMap(pen, width, story, moment),
  );
  const state = h('span');
  const workshop = h('div', { class: 'workshop', 'aria-hidden': 'true' });
  const counts = h('dl', { class: 'counts' });
  const caption = h('div', { class: 'caption' });
  const entry = (/** @type {string} */ label, /** @type {string} */ value) =>
    h('div', {}, h('dt', {}, label), h('dd', { 'data-count': label }, value));
  const update = () => {
    story.seek(moment.time);
    const elapsed = Math.min(moment.time, story.end);
    const step = story.stepAt(elapsed);
    const down = story.latest.nodesDown;
    state.textContent = story.phase;
    state.className = ['Training', 'Finished'].includes(story.phase) ? 'state' : 'state alarm';
    fill(
      counts,
      entry('Step', count(Math.floor(step))),
      entry('Goodput', elapsed > 0 ? percent(Math.min((step * story.stepTime) / elapsed, 1)) : '–'),
      entry('Stops', count(story.interruptions)),
      entry('In repair', count(down)),
      entry('Repaired', count(story.repairs.length)),
      pool !== undefined && entry('Spares', count(Math.max(pool - down, 0))),
    );
    fill(workshop, workshopOf(story, moment));
    fill(caption, captionOf(story, moment));
    map.redraw();
  };
  const heading = h('h3', {}, !alone && swatch(tint, 'line'), alone ? 'The cluster' : name, state);
  return {
    element: h('div', { class: 'racer flow' }, heading, map.element, workshop, counts, caption),
    update,
    caption,
  };
}
