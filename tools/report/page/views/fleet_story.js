// A shared cluster's events, as spells: who held which nodes, and who waited, from when to when.
import { count, counted, seconds } from '../lib/format.js';
import { countUpTo } from '../lib/numbers.js';

/**
 * @typedef {{name: string, group: string, accelerators: number, priority: number, kind: string, look: number}} Job
 * `look` is a place in the palette, chosen so that jobs which run together differ: -1 if it never runs.
 * @typedef {{time: number, kind: string, job?: Job, runs: number[], accelerators: number, cause: string, lost: number}} Event
 * @typedef {object} Spell
 * @property {number} from
 * @property {number} to Infinity if the story ends first.
 * @property {number[]} runs Of nodes: first, last, first, last.
 * @property {'runs' | 'down' | 'broken' | 'closed'} state
 * @property {Job} [job]
 * @property {number} [accelerators]
 * @property {number[]} [slots] The accelerators that it has in a node that it shares.
 * @typedef {{from: number, to: number, job: Job}} Wait
 */

export const LOOKS = 12;

const INTERRUPTIONS = ['failure', 'preempt', 'timeout', 'cancel', 'give_up'];
const MOST_RUNS_IN_CAPTION = 4;

/** @type {Record<string, string>} */
const PHRASES = {
  submit: 'joins the queue',
  start: 'starts',
  notice: 'is told to make way',
  resize: 'now runs',
  failure: 'fails',
  requeue: 'queues again',
  preempt: 'is preempted',
  finish: 'finishes',
  cancel: 'is cancelled',
  timeout: 'reaches its time limit',
  give_up: 'is given up',
  vacant: 'No spare for',
  repaired: 'Back in service:',
  close: 'Closed for maintenance:',
  open: 'Open again:',
};

/**
 * @param {number[]} runs
 * @param {(node: number) => void} visit
 */
export function forEachNode(runs, visit) {
  for (let i = 0; i < runs.length; i += 2) {
    for (let node = runs[i]; node <= runs[i + 1]; node++) visit(node);
  }
}

/** @param {number[]} runs */
function nodeList(runs) {
  if (runs.length === 2 && runs[0] === runs[1]) return `node${runs[0]}`;
  const parts = [];
  for (let i = 0; i < Math.min(runs.length, 2 * MOST_RUNS_IN_CAPTION); i += 2)
    parts.push(runs[i] === runs[i + 1] ? runs[i] : `${runs[i]}-${runs[i + 1]}`);
  return `node[${parts.join(',')}${runs.length > 2 * parts.length ? ',…' : ''}]`;
}

/** @param {Event} event */
export function captionOf({ kind, job, runs, cause, lost }) {
  if (kind === 'fault') return `Fault${runs.length > 0 ? ` on ${nodeList(runs)}` : ''}: ${cause}.`;
  if (!job) return `${PHRASES[kind]} ${nodeList(runs)}.`;
  if (kind === 'give_up' && job.look < 0) return `${job.name} can never start.`;
  return [
    `${job.name} ${PHRASES[kind] ?? kind}`,
    kind === 'submit' ? ` for ${counted(job.accelerators, 'accelerator')}` : '',
    kind === 'start' || kind === 'resize' ? ` on ${nodeList(runs)}` : '',
    cause && ` ${kind === 'failure' ? 'by' : 'for'} ${cause}`,
    lost > 0 ? `, and loses ${seconds(lost)} of work.` : '.',
  ].join('');
}

/** @param {Spell} spell */
export function describeSpell({ state, job, accelerators = 0 }) {
  if (!job) return state === 'broken' ? 'Broken, with no spare' : 'Closed for maintenance';
  const about = [
    counted(accelerators, 'accelerator'),
    job.group,
    job.priority !== 0 && `priority ${count(job.priority)}`,
    state === 'down' && 'down',
  ];
  return `${job.name}: ${about.filter(Boolean).join(', ')}`;
}

/**
 * @param {Schema.FleetStoryDrawing} drawing
 * @returns {Event[]}
 */
function eventsOf(drawing) {
  const { words } = drawing;
  const jobs = drawing.job_names.map((name, i) => ({
    name,
    group: words[drawing.job_groups[i]],
    accelerators: drawing.job_accelerators[i],
    priority: drawing.job_priorities[i],
    kind: words[drawing.job_kinds[i]],
    look: -1,
  }));
  let [at, ms] = [0, 0];
  return drawing.gaps_ms.map((gap, i) => ({
    time: (ms += gap) / 1000,
    kind: words[drawing.kinds[i]],
    job: jobs[drawing.jobs[i]],
    runs: drawing.node_runs.slice(at, (at += drawing.run_lengths[i])),
    accelerators: drawing.accelerators[i],
    cause: words[drawing.causes[i]],
    lost: drawing.lost_s[i],
  }));
}

/** Follows the jobs on their nodes. */
class Holdings {
  /**
   * @param {Spell[]} spells Gets each as it begins.
   * @param {number} perNode
   */
  constructor(spells, perNode) {
    this.spells = spells;
    this.perNode = perNode;
    /** @type {Map<Job, Spell>} */
    this.open = new Map();
    /** @type {Set<number>} Of shared nodes, counted over the whole cluster. */
    this.taken = new Set();
    /** How many accelerators now have each look. */
    this.inUse = Array.from({ length: LOOKS }, () => 0);
    this.lastLook = -1;
    this.freedLook = -1;
  }

  /** The least used, in turn, but not that of the job whose place it may take. */
  nextLook() {
    const looks = this.inUse
      .map((_, i) => (this.lastLook + 1 + i) % LOOKS)
      .filter((look) => look !== this.freedLook);
    this.lastLook = looks.reduce((best, look) =>
      this.inUse[look] < this.inUse[best] ? look : best,
    );
    return this.lastLook;
  }

  /**
   * @param {Job} job
   * @param {number} from
   * @param {{runs: number[], accelerators?: number}} place
   * @param {'runs' | 'down'} state
   */
  begin(job, from, { runs, accelerators = 0 }, state) {
    if (job.look < 0) job.look = this.nextLook();
    this.inUse[job.look] += accelerators;
    /** @type {Spell} */
    const spell = { from, to: Infinity, runs, state, job, accelerators };
    if (accelerators < this.perNode) {
      const first = runs[0] * this.perNode;
      spell.slots = [...Array(this.perNode).keys()]
        .filter((slot) => !this.taken.has(first + slot))
        .slice(0, accelerators);
      for (const slot of spell.slots) this.taken.add(first + slot);
    }
    this.open.set(job, spell);
    this.spells.push(spell);
  }

  /**
   * @param {Job} job
   * @param {number} time
   */
  end(job, time) {
    const spell = this.open.get(job);
    if (!spell) return undefined;
    this.open.delete(job);
    spell.to = time;
    this.freedLook = job.look;
    this.inUse[job.look] -= spell.accelerators ?? 0;
    for (const slot of spell.slots ?? []) this.taken.delete(spell.runs[0] * this.perNode + slot);
    return spell;
  }

  /** @param {Event} event */
  follow(event) {
    const { job, time, kind } = event;
    if (!job || kind === 'submit' || kind === 'notice') return;
    const before = this.end(job, time);
    // The story does not say when a job that keeps its nodes runs again.
    if (before?.state === 'down' && kind !== 'requeue' && kind !== 'give_up') before.state = 'runs';
    if (kind === 'start' || kind === 'resize') this.begin(job, time, event, 'runs');
    if (kind === 'failure' && before) this.begin(job, time, before, 'down');
  }
}

/**
 * The spells of nodes between events of two kinds. Neighbours with the same times share one.
 * @param {Event[]} events
 * @param {[string, string]} kinds
 * @param {'broken' | 'closed'} state
 */
function outagesOf(events, [begins, ends], state) {
  /** @type {Map<number, {from: number, depth: number}>} */
  const out = new Map();
  /** @type {Spell[]} */
  const spells = [];
  const add = (/** @type {number} */ node, /** @type {number} */ from, to = Infinity) => {
    const last = spells.at(-1);
    if (last?.from === from && last.to === to && last.runs[1] === node - 1) last.runs[1] = node;
    else spells.push({ from, to, runs: [node, node], state });
  };
  for (const { kind, time, runs } of events) {
    if (kind !== begins && kind !== ends) continue;
    forEachNode(runs, (node) => {
      const outage = out.get(node) ?? { from: time, depth: 0 };
      outage.depth += kind === begins ? 1 : -1;
      if (outage.depth > 0) out.set(node, outage);
      else if (out.delete(node)) add(node, outage.from, time);
    });
  }
  for (const [node, { from }] of out) add(node, from);
  return spells;
}

/**
 * Every wait, and the queue's length after each instant at which it changes.
 * @param {Event[]} events
 */
function queueOf(events) {
  /** @type {Map<Job, Wait>} */
  const waiting = new Map();
  /** @type {{waits: Wait[], times: number[], lengths: number[]}} */
  const queue = { waits: [], times: [0], lengths: [0] };
  for (const { kind, time, job } of events) {
    if (!job) continue;
    const wait = waiting.get(job);
    const joins = kind === 'submit' || kind === 'requeue' || kind === 'preempt';
    if (joins === Boolean(wait)) continue;
    if (wait) {
      wait.to = time;
      waiting.delete(job);
    } else {
      const begun = { from: time, to: Infinity, job };
      waiting.set(job, begun);
      queue.waits.push(begun);
    }
    if (queue.times.at(-1) !== time) queue.times.push(time);
    queue.lengths[queue.times.length - 1] = waiting.size;
  }
  return queue;
}

/**
 * @template {{from: number, to: number}} Span
 * @param {Span[]} spans
 * @param {number} time
 */
export function during(spans, time) {
  return spans.filter(({ from, to }) => from <= time && time < to);
}

export class FleetStory {
  /** @param {Schema.FleetStoryDrawing} drawing */
  constructor(drawing) {
    this.events = eventsOf(drawing);
    this.times = this.events.map(({ time }) => time);
    this.end = drawing.complete ? drawing.makespan_s : (this.times.at(-1) ?? 0);
    this.leaves = drawing.leaf_of_node;
    this.perNode = drawing.accelerators_per_node;
    const holdings = new Holdings([], this.perNode);
    for (const event of this.events) holdings.follow(event);
    for (const spell of holdings.open.values()) spell.state = 'runs';
    /** Later ones are drawn over earlier ones. */
    this.spells = [
      ...outagesOf(this.events, ['close', 'open'], 'closed'),
      ...holdings.spells,
      ...outagesOf(this.events, ['vacant', 'repaired'], 'broken'),
    ];
    this.queue = queueOf(this.events);
    this.faults = this.events.filter(({ kind }) => kind === 'fault');
    this.interruptions = this.events.filter(
      ({ kind, job }) => INTERRUPTIONS.includes(kind) && job?.look !== -1,
    );
  }

  /** @param {number} time */
  queueLengthAt(time) {
    return this.queue.lengths[countUpTo(this.queue.times, time) - 1];
  }

  /**
   * The last events up to a time. Of more than `most` at that instant, interruptions come first.
   * @param {number} time
   * @param {number} most
   */
  latest(time, most) {
    const end = countUpTo(this.times, time);
    let first = Math.max(end - most, 0);
    while (first > 0 && this.times[first - 1] === this.times[end - 1]) first--;
    const events = this.events.slice(first, end);
    const rank = (/** @type {Event} */ { kind }) =>
      INTERRUPTIONS.includes(kind) || kind === 'fault' ? 0 : 1;
    const kept = new Set([...events].sort((a, b) => rank(a) - rank(b)).slice(0, most));
    return { events: events.filter((event) => kept.has(event)), more: events.length - kept.size };
  }
}
