// What a replay says at one moment. Figures and names are those of the simulator's own captions.
import { h } from '../lib/dom.js';
import { clock, count, counted } from '../lib/format.js';

/** @typedef {import('./replay_story.js').Event} Event */

const FAULTS = ['fault', 'notice', 'found', 'due', 'evict'];
const MOST_NAMED_FAULTS = 2;
/** What an outage has yet to bring. */
const OUTCOMES = ['discard', 'resume', 'finish'];

/** @type {Record<string, (nodes: number) => string>} For many at one instant, without names. */
const IN_ALL = {
  swap: (nodes) =>
    `${nodes > 1 ? 'Spares replace' : 'A spare replaces'} ${counted(nodes, 'node')}.`,
  vacant: (nodes) => `No spare is left for ${counted(nodes, 'node')}.`,
  quarantine: (nodes) => `Quarantine takes ${counted(nodes, 'node')}.`,
  move: (blocks) => `Other racks take ${counted(blocks, 'block')}.`,
  dropout: (replicas) => `The job loses ${counted(replicas, 'replica')}.`,
};

/**
 * A node is named only beside its own fault.
 * @param {Event[]} events Of one instant.
 */
function sentencesOf(events) {
  const faults = events.filter(({ kind }) => FAULTS.includes(kind));
  const named = faults.length > MOST_NAMED_FAULTS ? faults.slice(0, 1) : faults;
  const sentences = named.map((fault) => fault.caption);
  if (named !== faults) sentences.push(`${count(faults.length - 1)} more strike with it.`);
  for (const [kind, inAll] of Object.entries(IN_ALL)) {
    const alike = events.filter((event) => event.kind === kind);
    if (alike.length === 1 && named === faults) sentences.push(alike[0].caption);
    else if (alike.length > 0) sentences.push(inAll(alike.length));
  }
  const rest = events.filter(({ kind }) => ['interrupt', 'speed', ...OUTCOMES].includes(kind));
  return [...sentences, ...rest.map((event) => event.caption)];
}

/**
 * What struck last, and what its outage cost. What is still to come of it is dimmed.
 * @param {import('./replay_story.js').Story} story
 * @param {{time: number, end: number}} moment
 */
export function captionOf(story, { time, end }) {
  const stamp = (/** @type {number} */ at) => h('b', {}, `${clock(at, end)} `);
  const { latest } = story;
  const incident = story.incident();
  if (incident.length === 0) return [h('p', {}, stamp(latest.time), latest.caption)];
  const struck = incident[0].time;
  const outage = incident.findLast((event) => event.outage)?.outage;
  const outcomes = (outage?.events ?? []).filter(
    (event) => event.time > struck && OUTCOMES.includes(event.kind),
  );
  const isNews = latest.time > struck && !outcomes.includes(latest) && latest.kind !== 'restart';
  const lines = [...outcomes, ...(isNews ? [latest] : [])].sort((a, b) => a.time - b.time);
  const since = (/** @type {number} */ from) =>
    clock(from, end) === clock(struck, end)
      ? 'In the same outage:'
      : `In the outage since ${clock(from, end)}:`;
  return [
    h(
      'p',
      {},
      stamp(struck),
      outage && outage.from < struck && `${since(outage.from)} `,
      sentencesOf(incident).join(' '),
    ),
    ...lines.map((event) =>
      h('p', { class: event.time > time ? 'muted' : undefined }, stamp(event.time), event.caption),
    ),
  ];
}
