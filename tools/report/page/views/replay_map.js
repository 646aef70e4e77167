// The map of a job's nodes. Each node that is in repair is one red square.
import { h } from '../lib/dom.js';
import { count } from '../lib/format.js';
import { legend } from '../lib/legend.js';
import { clamp, countUpTo, largest, smallest } from '../lib/numbers.js';
import { surface } from '../lib/surface.js';
import { colour } from '../lib/theme.js';
import { withTooltip } from '../lib/tooltip.js';
import { partName } from './replay_incidents.js';

/**
 * @typedef {import('./replay_nodes.js').NodeState} NodeState
 * @typedef {import('./replay_incidents.js').Part} Part
 * @typedef {{x: number, y: number, width: number, height: number}} Box
 * @typedef {{cells: Box[], switches: (Box & {name: string})[], size: number, height: number}} Layout
 * @typedef {object} Cluster
 * @property {number[]} numbers Of the node in each position.
 * @property {Schema.StoryDrawing_Block[]} blocks None if switches are not to be drawn.
 * @property {(part: Part) => void} [fail] What a click does.
 */

/** @type {Record<NodeState, import('../lib/legend.js').Key>} In rising order of concern. */
export const STATES = {
  healthy: { label: 'Healthy', colour: 'line' },
  back: { label: 'Well again', colour: 'green', shape: 'pale' },
  degraded: { label: 'Degraded or on notice', colour: 'yellow' },
  empty: { label: 'Empty: its node went elsewhere', colour: 'ink' },
  covered: { label: 'In repair, a spare stands in', colour: 'red', shape: 'frame' },
  vacant: { label: 'In repair, no spare', colour: 'red' },
};
const CONCERN = Object.keys(STATES);
const MOST_CELLS = 4096;
const PLAIN_HEIGHT = 130;
const HEIGHT_WITH_SWITCHES = 190;
const SWITCH = { label: 'Leaf switch', colour: 'grey', shape: 'bar' };

/** @param {number} nodes */
function nodesInCell(nodes) {
  return Math.ceil(nodes / MOST_CELLS);
}

/**
 * @param {Cluster} cluster
 * @param {boolean} moves Whether nodes ever change places.
 */
export function mapLegend({ numbers, blocks }, moves) {
  const each = nodesInCell(numbers.length);
  const scale = h('li', {}, each > 1 ? `A square is ${count(each)} nodes:` : 'A square is a node:');
  const keys = legend([
    ...Object.values(STATES).filter((key) => moves || key !== STATES.empty),
    { label: 'Just hit', colour: 'red', shape: 'ring' },
    ...(blocks.length > 0 ? [SWITCH] : []),
  ]);
  keys.prepend(scale);
  return keys;
}

/**
 * @param {number} cells
 * @param {number} columns
 * @param {number} size
 * @returns {Box[]}
 */
function gridOf(cells, columns, size, left = 0, top = 0) {
  return Array.from({ length: cells }, (_, cell) => ({
    x: left + (cell % columns) * size,
    y: top + Math.floor(cell / columns) * size,
    width: size,
    height: size,
  }));
}

/**
 * @param {number} cells
 * @param {number} width
 * @returns {Layout}
 */
function plainLayout(cells, width) {
  const wanted = clamp(Math.sqrt((width * PLAIN_HEIGHT) / cells), 4, 34);
  const about = Math.max(8, 8 * Math.round(width / wanted / 8));
  const columns =
    [0, -8, 8, -16, 16]
      .map((by) => about + by)
      .find((even) => even > about / 2 && cells % even === 0) ?? about;
  const size = Math.min(width / columns, 40);
  const height = Math.ceil(cells / columns) * size;
  return { cells: gridOf(cells, columns, size), switches: [], size, height };
}

/**
 * Blocks follow one another like words, each under a bar of its switches.
 * @param {Schema.StoryDrawing_Block[]} blocks
 * @param {number} width
 * @param {number} size
 */
function blocksAt(blocks, width, size) {
  /** @type {Layout} */
  const layout = { cells: [], switches: [], size, height: 0 };
  const [bar, gap] = [clamp(Math.round(0.7 * size), 5, 20), Math.ceil(size / 2)];
  let [x, y] = [0, 0];
  for (const { nodes, switches } of blocks) {
    const wanted = nodes <= 8 ? nodes : 8 * Math.ceil(nodes / 32);
    const columns = clamp(Math.floor(width / size), 1, wanted);
    if (x > 0 && x + columns * size > width) [x, y] = [0, layout.height + gap];
    const each = (columns * size) / switches.length;
    switches.forEach((name, i) =>
      layout.switches.push({ name, x: x + i * each, y, width: each, height: bar }),
    );
    layout.cells.push(...gridOf(nodes, columns, size, x, y + bar));
    layout.height = Math.max(layout.height, y + bar + Math.ceil(nodes / columns) * size);
    x += columns * size + gap;
  }
  return layout;
}

/**
 * @param {Cluster} cluster
 * @param {number} width
 */
function layoutOf({ numbers: { length: nodes }, blocks }, width) {
  if (blocks.length === 0) return plainLayout(Math.ceil(nodes / nodesInCell(nodes)), width);
  let size = clamp(Math.floor(Math.sqrt((width * HEIGHT_WITH_SWITCHES) / nodes)), 4, 40);
  while (size > 4 && blocksAt(blocks, width, size).height > HEIGHT_WITH_SWITCHES) size--;
  return blocksAt(blocks, width, size);
}

/**
 * @param {import('./replay_nodes.js').Nodes} nodes
 * @returns {NodeState[]} Of each square, the worst among its nodes.
 */
export function squaresOf(nodes) {
  const each = nodesInCell(nodes.count);
  /** @type {NodeState[]} */
  const squares = new Array(Math.ceil(nodes.count / each)).fill('healthy');
  for (let node = 0; node < nodes.count; node++) {
    const [cell, state] = [Math.floor(node / each), nodes.stateOf(node)];
    if (CONCERN.indexOf(state) > CONCERN.indexOf(squares[cell])) squares[cell] = state;
  }
  return squares;
}

/**
 * @param {CanvasRenderingContext2D} pen
 * @param {Box} box
 * @param {import('../lib/legend.js').Key} key
 */
function paintBox(pen, { x, y, width, height }, key) {
  const gap = Math.min(width, height) > 12 ? 2 : 1;
  const [left, top] = [Math.round(x), Math.round(y)];
  const wide = Math.max(Math.round(x + width) - left - gap, 1);
  const high = Math.round(y + height) - top - gap;
  pen.fillStyle = colour(key.colour, key.shape === 'pale' ? 0.35 : 1);
  pen.fillRect(left, top, wide, high);
  if (key.shape !== 'frame') return;
  const rim = Math.max(Math.round(0.3 * wide), 1);
  pen.fillStyle = colour('sky');
  pen.fillRect(left + rim, top + rim, wide - 2 * rim, high - 2 * rim);
}

/**
 * @param {CanvasRenderingContext2D} pen
 * @param {Layout} layout
 * @param {import('./replay_story.js').Story} story
 * @param {import('./replay_racer.js').Moment} moment
 */
function paintRings(pen, { cells, size }, story, { time, linger }) {
  const each = nodesInCell(story.nodes.count);
  const recent = story.faults.slice(
    countUpTo(story.faultTimes, time - linger),
    countUpTo(story.faultTimes, time),
  );
  pen.lineWidth = 2;
  for (const fault of recent.slice(-20)) {
    const age = (time - fault.time) / linger;
    const boxes = fault.nodes.map((node) => cells[Math.floor(node / each)]);
    if (boxes.length === 0) continue;
    // One ring takes in all the nodes of a switch or a rack.
    const [left, top] = [smallest(boxes.map(({ x }) => x)), boxes[0].y];
    const [right, bottom] = [largest(boxes.map(({ x }) => x)), boxes[boxes.length - 1].y];
    const radius = 0.7 * size + 4 + 10 * age;
    pen.strokeStyle = colour('red', 1 - age);
    pen.beginPath();
    pen.roundRect(
      left + (size - 1) / 2 - radius,
      top + (size - 1) / 2 - radius,
      right - left + 2 * radius,
      bottom - top + 2 * radius,
      radius,
    );
    pen.stroke();
  }
}

/**
 * @param {string} name
 * @param {import('./replay_story.js').Story} story
 * @param {Cluster} cluster
 * @param {import('./replay_racer.js').Moment} moment
 */
export function jobMap(name, story, cluster, moment) {
  const each = nodesInCell(cluster.numbers.length);
  let laidOutFor = 0;
  let layout = plainLayout(1, 1);
  const heightFor = (/** @type {number} */ width) => {
    if (width !== laidOutFor) [laidOutFor, layout] = [width, layoutOf(cluster, width)];
    return layout.height;
  };
  const map = surface(`Map of the cluster: ${name}`, heightFor, (pen) => {
    for (const box of layout.switches) paintBox(pen, box, SWITCH);
    squaresOf(story.nodes).forEach((state, cell) =>
      paintBox(pen, layout.cells[cell], STATES[state]),
    );
    paintRings(pen, layout, story, moment);
  });
  /**
   * @param {number} x
   * @param {number} y
   * @returns {{part: Part, about: string} | undefined}
   */
  const partAt = (x, y) => {
    const holds = (/** @type {Box} */ box) =>
      x >= box.x && x < box.x + box.width && y >= box.y && y < box.y + box.height;
    const leaf = layout.switches.find(holds);
    if (leaf) return { part: { switch: leaf.name }, about: 'It takes down the nodes beneath it' };
    const position = layout.cells.findIndex(holds) * each;
    if (position < 0) return undefined;
    const about = STATES[story.nodes.stateOf(position)].label;
    return { part: { node: cluster.numbers[position] }, about };
  };
  const { fail } = cluster;
  withTooltip(map.element, (x, y) => {
    const found = partAt(x, y);
    return found && [partName(found.part), found.about, ...(fail ? ['Click to fail it'] : [])];
  });
  if (fail) {
    map.element.classList.add('fails');
    map.element.addEventListener('click', ({ offsetX, offsetY }) => {
      const found = partAt(offsetX, offsetY);
      if (found) fail(found.part);
    });
  }
  return map;
}
