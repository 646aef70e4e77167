// The nodes of a shared cluster at one moment, leaf by leaf.
import { surface } from '../lib/surface.js';
import { colour } from '../lib/theme.js';
import { withTooltip } from '../lib/tooltip.js';
import { describeSpell, forEachNode } from './fleet_story.js';

/**
 * @typedef {import('./fleet_story.js').Spell} Spell
 * @typedef {{pitch: number, size: number, height: number, xs: number[], ys: number[]}} Layout
 */

const MOST_HEIGHT = 180;
const PITCHES = [84, 64, 52, 44, 36, 30, 26, 22, 18, 15, 13, 11, 9, 8, 7, 6, 5, 4, 3, 2, 1];
const LEAST_SIZE_FOR_MARKS = 7;
const LEAST_SIZE_FOR_NAMES = 60;

/**
 * Each leaf is a block of cells, and blocks follow one another like words.
 * @param {number[][]} leaves
 * @param {number} width
 * @param {number} pitch
 * @returns {Layout}
 */
function layoutAt(leaves, width, pitch) {
  const gap = Math.min(Math.ceil(pitch * 0.6), 14);
  const fit = Math.max(Math.floor(width / pitch), 1);
  /** @type {Layout} */
  const layout = {
    pitch,
    size: pitch - (pitch > 20 ? 2 : pitch > 3 ? 1 : 0),
    height: 0,
    xs: [],
    ys: [],
  };
  let [x, y] = [0, 0];
  for (const nodes of leaves) {
    const rows = [8, 6, 4, 3, 2].find((n) => nodes.length % n === 0 && 2 * n * n <= nodes.length);
    const columns = Math.min(nodes.length / (rows ?? 1), fit);
    if (x > 0 && x + columns * pitch > width) [x, y] = [0, layout.height + gap];
    for (const [i, node] of nodes.entries()) {
      layout.xs[node] = x + (i % columns) * pitch;
      layout.ys[node] = y + Math.floor(i / columns) * pitch;
    }
    layout.height = Math.max(layout.height, y + Math.ceil(nodes.length / columns) * pitch);
    x += columns * pitch + gap;
  }
  return layout;
}

/**
 * @param {number[][]} leaves
 * @param {number} width
 */
function largestLayout(leaves, width) {
  const nodes = leaves.reduce((total, leaf) => total + leaf.length, 0);
  const most = nodes > 1000 ? 2 * MOST_HEIGHT : MOST_HEIGHT;
  for (const pitch of PITCHES.filter((one) => one * one * nodes <= most * width)) {
    const layout = layoutAt(leaves, width, pitch);
    if (layout.height <= most) return layout;
  }
  return layoutAt(leaves, width, 1);
}

/**
 * So that no state depends on colour alone: a cross is broken, a slash closed and a dash down.
 * @param {CanvasRenderingContext2D} pen
 * @param {Spell['state']} state
 * @param {number[]} box
 */
function mark(pen, state, [x, y, width, height]) {
  const stroke = (/** @type {number} */ left, /** @type {number} */ right) => {
    pen.moveTo(x + 0.2 * width, y + left * height);
    pen.lineTo(x + 0.8 * width, y + right * height);
  };
  pen.beginPath();
  if (state === 'down') stroke(0.5, 0.5);
  else stroke(0.8, 0.2);
  if (state === 'broken') stroke(0.2, 0.8);
  pen.stroke();
}

/**
 * @param {CanvasRenderingContext2D} pen
 * @param {string} name
 * @param {number[]} box
 */
function label(pen, name, [x, y, width, height]) {
  let text = name.slice(0, 24);
  while (text.length > 2 && pen.measureText(text).width > width - 8) text = `${text.slice(0, -2)}…`;
  pen.fillStyle = colour('card', 0.85);
  pen.fillRect(x, y + height - 18, width, 18);
  pen.fillStyle = colour('ink');
  pen.fillText(text, x + 4, y + height - 9);
}

/**
 * @param {import('./fleet_story.js').FleetStory} story
 * @param {import('./fleet_looks.js').Looks} looks
 * @param {() => Spell[]} now
 * @param {{time: number, linger: number}} moment Faults stay marked for `linger`.
 * @param {(part: {node: number}) => void} [fail] What a click does.
 */
export function nodeMap(story, looks, now, moment, fail) {
  /** @type {Map<number, number[]>} */
  const byLeaf = new Map(story.leaves.map((leaf) => [leaf, []]));
  story.leaves.forEach((leaf, node) => byLeaf.get(leaf)?.push(node));
  const leaves = [...byLeaf.values()];
  let laidOutFor = 0;
  let layout = layoutAt([], 1, 1);
  const heightFor = (/** @type {number} */ width) => {
    if (width !== laidOutFor) [laidOutFor, layout] = [width, largestLayout(leaves, width)];
    return layout.height;
  };
  const map = surface('The nodes, coloured by the job that holds them', heightFor, (pen) => {
    const { size, xs, ys } = layout;
    pen.strokeStyle = colour('card');
    pen.lineWidth = Math.max(size / 12, 1);
    pen.fillStyle = colour('well');
    xs.forEach((x, node) => pen.fillRect(x, ys[node], size, size));
    const slot = size / story.perNode;
    for (const spell of now()) {
      const fill = looks.fillOf(spell);
      forEachNode(spell.runs, (node) => {
        const [x, y] = [xs[node], ys[node]];
        const boxes = spell.slots?.map((i) => [x + i * slot, y, slot, size]) ?? [
          [x, y, size, size],
        ];
        for (const box of boxes) {
          pen.fillStyle = fill;
          pen.fillRect(box[0], box[1], box[2], box[3]);
          if (spell.state !== 'runs' && size >= LEAST_SIZE_FOR_MARKS) mark(pen, spell.state, box);
          if (spell.job && !spell.slots && size >= LEAST_SIZE_FOR_NAMES)
            label(pen, spell.job.name, box);
        }
      });
    }
    pen.strokeStyle = colour('red');
    pen.lineWidth = size < LEAST_SIZE_FOR_MARKS ? 2 : 3;
    for (const { time, runs } of story.faults) {
      if (time > moment.time || time < moment.time - moment.linger) continue;
      forEachNode(runs, (node) => pen.strokeRect(xs[node] + 1, ys[node] + 1, size - 2, size - 2));
    }
  });
  const nodeAt = (/** @type {number} */ x, /** @type {number} */ y) => {
    const { pitch, xs, ys } = layout;
    return xs.findIndex(
      (left, i) => x >= left && x < left + pitch && y >= ys[i] && y < ys[i] + pitch,
    );
  };
  withTooltip(map.element, (x, y) => {
    const node = nodeAt(x, y);
    if (node < 0) return undefined;
    return [...describeNode(story, node, now()), ...(fail ? ['Click to fail it'] : [])];
  });
  if (fail) {
    map.element.classList.add('fails');
    map.element.addEventListener('click', ({ offsetX, offsetY }) => {
      const node = nodeAt(offsetX, offsetY);
      if (node >= 0) fail({ node });
    });
  }
  return map;
}

/**
 * @param {import('./fleet_story.js').FleetStory} story
 * @param {number} node
 * @param {Spell[]} spells Of one moment.
 */
export function describeNode(story, node, spells) {
  const own = spells.filter(({ runs }) =>
    runs.some((first, i) => i % 2 === 0 && first <= node && node <= runs[i + 1]),
  );
  return [
    `node${node}, leaf ${story.leaves[node]}`,
    ...(own.length > 0 ? own.map(describeSpell) : ['Free']),
  ];
}
