// One policy in the replay: its caption, its counts and its map of the cluster.
import { fill, h } from '../lib/dom.js';
import { count, percent } from '../lib/format.js';
import { swatch } from '../lib/legend.js';
import { captionOf } from './replay_caption.js';
import { jobMap, squaresOf, STATES } from './replay_map.js';

/**
 * @typedef {import('./replay_story.js').Story} Story
 * @typedef {{name: string, colour: string, story: Story, pool?: number}} Racer
 * @typedef {{time: number, end: number, linger: number}} Moment A fault keeps its ring for `linger`.
 */

const MOST_IN_WORKSHOP = 16;

/**
 * The nodes in repair whose square shows another already, as when a spare has failed too.
 * @param {import('./replay_nodes.js').Nodes} nodes
 */
function workshopOf(nodes) {
  const onMap = squaresOf(nodes).filter((state) => state === 'covered' || state === 'vacant');
  const others = nodes.inRepair - onMap.length;
  const drawn = Math.min(others, MOST_IN_WORKSHOP);
  if (others === 0) return [];
  return [
    h('span', {}, `${count(others)} more in repair`),
    ...Array.from({ length: drawn }, () => swatch(STATES.vacant.colour)),
    others > drawn && h('span', {}, '…'),
  ];
}

/**
 * @param {Racer} racer
 * @param {import('./replay_map.js').Cluster} cluster
 * @param {Moment} moment Read at each update.
 * @param {boolean} alone
 */
export function racerPanel({ name, colour: tint, story, pool }, cluster, moment, alone) {
  const map = jobMap(name, story, cluster, moment);
  const state = h('span');
  const workshop = h('div', { class: 'workshop' });
  const counts = h('dl', { class: 'counts' });
  const caption = h('div', { class: 'caption' });
  const entry = (/** @type {string} */ label, /** @type {string} */ value) =>
    h('div', {}, h('dt', {}, label), h('dd', { 'data-count': label }, value));
  const update = () => {
    story.seek(moment.time);
    const elapsed = Math.min(moment.time, story.end);
    const step = story.stepAt(elapsed);
    const { nodes } = story;
    const down = story.latest.nodesDown;
    state.textContent = story.phase;
    state.className = ['Training', 'Finished'].includes(story.phase) ? 'state' : 'state alarm';
    fill(
      counts,
      entry('Step', count(Math.floor(step))),
      entry('Goodput', elapsed > 0 ? percent(Math.min((step * story.stepTime) / elapsed, 1)) : '–'),
      entry('Stops', count(story.interruptions)),
      entry('In repair', count(down)),
      entry('Repaired', count(nodes.repaired)),
      // Where spares help only their own rack, some are free while positions are empty.
      pool !== undefined && entry('Spares', count(pool - down + nodes.empty.size)),
    );
    fill(workshop, workshopOf(nodes));
    fill(caption, captionOf(story, moment));
    map.redraw();
  };
  const title = () => (alone ? ['The job'] : [swatch(tint, 'line'), name]);
  const told = h('div', { class: 'told' }, h('h3', {}, title(), state), caption);
  // On a narrow screen all the captions come first, and each map says again whose it is.
  const shown = h(
    'div',
    { class: 'shown' },
    !alone && h('h3', {}, title()),
    counts,
    map.element,
    workshop,
  );
  return { element: h('div', { class: 'racer' }, told, shown), update, caption };
}
