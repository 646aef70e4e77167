// The state of a replayed run at any moment, worked out from its events.
import { count } from '../lib/format.js';
import { countUpTo } from '../lib/numbers.js';

/**
 * @typedef {object} Event
 * @property {number} time
 * @property {string} kind As in RunEvent.
 * @property {string} effect
 * @property {string} caption
 * @property {number} step
 * @property {number} stepsLost
 * @property {number} nodesDown
 * @property {number[]} nodes
 *
 * @typedef {'healthy' | 'failed' | 'degraded' | 'vacant' | 'swapped' | 'repaired'} NodeState
 */

const DEGRADING = ['slow', 'link_down', 'flap', 'corruption'];
/** What a caption tells of a fault's consequences. */
const TOLD = 'interrupt dropout discard quarantine swap vacant move speed resume'.split(' ');

/** @type {Record<string, string | undefined>} */
const PHASES = {
  start: 'Training',
  resume: 'Training',
  interrupt: 'Down',
  discard: 'Regrouping',
  wait: 'Waiting for a repair',
  restart: 'Restarting',
  finish: 'Finished',
};

/** @param {Schema.StoryDrawing} story */
function eventsOf(story) {
  let taken = 0;
  return story.time_s.map((time, i) => ({
    time,
    kind: story.texts[story.kind[i]],
    effect: story.texts[story.effect[i]],
    caption: story.texts[story.caption[i]],
    step: story.step[i],
    stepsLost: story.steps_lost[i],
    nodesDown: story.nodes_down[i],
    nodes: story.nodes.slice(taken, (taken += story.node_count[i])),
  }));
}

/**
 * @param {Schema.StoryDrawing} story
 * @param {Event[]} others
 * @returns {Event[]}
 */
function checkpointsOf({ checkpoints, texts, time_s: times }, others) {
  return checkpoints.time_s.map((time, i) => ({
    time,
    kind: 'checkpoint',
    effect: '',
    get caption() {
      const saved = checkpoints.step[i] - checkpoints.steps_since[i];
      return `Step ${count(saved)} is saved (${texts[checkpoints.tier[i]]}).`;
    },
    step: checkpoints.step[i],
    stepsLost: 0,
    nodesDown: others[countUpTo(times, time) - 1].nodesDown,
    nodes: [],
  }));
}

/** @param {Event} event */
function isFault({ kind }) {
  return kind === 'fault' || kind === 'notice';
}

/**
 * The whole job falls back, or discards the step that a replica's failure spoiled.
 * @param {Event} event
 */
export function isStop({ kind }) {
  return kind === 'interrupt' || kind === 'discard';
}

export class Story {
  /**
   * @param {Schema.StoryDrawing} drawing
   * @param {number} nodes
   */
  constructor(drawing, nodes) {
    const [start, ...others] = eventsOf(drawing);
    this.checkpoints = checkpointsOf(drawing, [start, ...others]);
    // The sort is stable: a checkpoint comes before whatever else happens at its instant.
    this.events = [start, ...this.checkpoints, ...others].sort((a, b) => a.time - b.time);
    this.times = this.events.map((event) => event.time);
    this.end = this.times[this.times.length - 1];
    this.stepTime = drawing.step_time_s;
    this.faults = this.events.filter(isFault);
    this.faultTimes = this.faults.map((fault) => fault.time);
    /** @type {NodeState[]} */
    this.nodes = new Array(nodes);
    /** @type {Map<number, NodeState>} What the nodes of an outage will be once it is over. */
    this.afterOutage = new Map();
    this.played = 0;
    this.phase = '';
    this.interruptions = 0;
    /** @type {number[]} The times at which nodes have come back. */
    this.repairs = [];
    this.lastFault = -1;
    this.rewind();
  }

  rewind() {
    this.nodes.fill('healthy');
    this.afterOutage.clear();
    this.repairs = [];
    this.played = this.interruptions = 0;
    this.lastFault = -1;
  }

  /** @param {number} time */
  seek(time) {
    const due = countUpTo(this.times, time);
    if (due < this.played) this.rewind();
    for (; this.played < due; this.played++) this.apply(this.events[this.played]);
  }

  /** @param {Event} event */
  apply(event) {
    const { kind, effect, nodes } = event;
    this.phase = PHASES[kind] ?? this.phase;
    if (isStop(event)) this.interruptions++;
    if (kind === 'repaired') this.repairs.push(event.time);
    if (isFault(event)) this.lastFault = this.played;
    if (kind === 'trade') {
      [this.nodes[nodes[0]], this.nodes[nodes[1]]] = ['swapped', 'vacant'];
      this.afterOutage.delete(nodes[1]);
    }
    for (const node of nodes) {
      const state = this.nodes[node];
      const well = state === 'failed' || state === 'degraded' ? 'healthy' : state;
      if (kind === 'swap' && state === 'failed') {
        this.afterOutage.set(node, 'swapped');
      } else if (kind === 'swap' || kind === 'vacant' || kind === 'repaired') {
        this.nodes[node] = kind === 'swap' ? 'swapped' : kind;
        this.afterOutage.delete(node);
      } else if (kind === 'healed' && state === 'degraded') {
        this.nodes[node] = 'repaired';
      } else if (isFault(event) && state !== 'vacant' && state !== 'failed') {
        this.nodes[node] = DEGRADING.includes(effect) || kind === 'notice' ? 'degraded' : 'failed';
        if (!DEGRADING.includes(effect)) this.afterOutage.set(node, well);
      }
    }
    const goesOn = kind === 'restart' || kind === 'resume' || kind === 'finish';
    if (!goesOn) return;
    for (const [node, state] of this.afterOutage) this.nodes[node] = state;
    this.afterOutage.clear();
  }

  get latest() {
    return this.events[this.played - 1];
  }

  /**
   * Progress is linear from each event up to the next, where it may fall.
   * @param {number} time
   */
  stepAt(time) {
    const next = countUpTo(this.times, time);
    const [before, after] = [this.events[next - 1], this.events[next]];
    if (!after) return before.step;
    const share = (time - before.time) / (after.time - before.time);
    return before.step + share * (after.step + after.stepsLost - before.step);
  }

  /** The latest fault, with all that follows from it up to the end of its outage. */
  incident() {
    if (this.lastFault < 0) return [];
    const told = [this.events[this.lastFault]];
    let down = false;
    for (const event of this.events.slice(this.lastFault + 1, this.lastFault + 2000)) {
      if (isFault(event) && !down && event.time > told[0].time) break;
      down ||= ['interrupt', 'restart', 'dropout'].includes(event.kind);
      const sameKind = told.some(({ kind }) => kind === event.kind);
      if (!sameKind && TOLD.includes(event.kind)) told.push(event);
      if (event.kind === 'resume') break;
    }
    return told;
  }
}
