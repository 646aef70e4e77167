// The state of a replayed run at any moment, worked out from its events.
import { count } from '../lib/format.js';
import { countUpTo } from '../lib/numbers.js';
import { Nodes } from './replay_nodes.js';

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
 * @property {number} [stops] How many interruptions it adds to the result's count.
 * @property {number} [repairedFrom]
 * @property {Outage} [outage] That which is under way after it.
 *
 * @typedef {{from: number, events: Event[]}} Outage From a stop until training resumes.
 */

/** What sets off other events. */
const CAUSES = ['fault', 'notice', 'found', 'due', 'evict', 'interrupt', 'dropout'];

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

/**
 * @param {Schema.StoryDrawing} story
 * @returns {Event[]}
 */
function eventsOf(story) {
  let [taken, repairs] = [0, 0];
  return story.time_s.map((time, i) => ({
    time,
    kind: story.texts[story.kind[i]],
    effect: story.texts[story.effect[i]],
    caption: story.texts[story.caption[i]],
    step: story.step[i],
    stepsLost: story.steps_lost[i],
    nodesDown: story.nodes_down[i],
    nodes: story.nodes.slice(taken, (taken += story.node_count[i])),
    stops: story.interruptions[i],
    repairedFrom:
      story.texts[story.kind[i]] === 'repaired' ? story.repaired_from[repairs++] : undefined,
  }));
}

/** @param {Event[]} events */
function markOutages(events) {
  /** @type {Outage | undefined} */
  let outage;
  for (const event of events) {
    if (isStop(event) || event.kind === 'dropout') outage ??= { from: event.time, events: [] };
    outage?.events.push(event);
    if (event.kind === 'resume' || event.kind === 'finish') outage = undefined;
    event.outage = outage;
  }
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
    markOutages(this.events);
    this.times = this.events.map((event) => event.time);
    this.end = this.times[this.times.length - 1];
    this.stepTime = drawing.step_time_s;
    this.faults = this.events.filter(isFault);
    this.faultTimes = this.faults.map((fault) => fault.time);
    this.nodes = new Nodes(nodes);
    this.played = 0;
    this.phase = '';
    this.interruptions = 0;
    this.lastCause = -1;
  }

  rewind() {
    this.nodes = new Nodes(this.nodes.count);
    this.played = this.interruptions = 0;
    this.lastCause = -1;
  }

  /** @param {number} time */
  seek(time) {
    const due = countUpTo(this.times, time);
    if (due < this.played) this.rewind();
    for (; this.played < due; this.played++) this.apply(this.events[this.played]);
  }

  /** @param {Event} event */
  apply(event) {
    this.phase = PHASES[event.kind] ?? this.phase;
    this.interruptions += event.stops ?? 0;
    if (CAUSES.includes(event.kind)) this.lastCause = this.played;
    this.nodes.follow(event);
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

  /** All that happened at the latest instant at which something struck, from the first such on. */
  incident() {
    if (this.lastCause < 0) return [];
    const { time } = this.events[this.lastCause];
    let first = this.lastCause;
    for (let i = first; this.times[i] === time && this.events[i].kind !== 'resume'; i--) {
      if (CAUSES.includes(this.events[i].kind)) first = i;
    }
    return this.events.slice(first, countUpTo(this.times, time));
  }
}
