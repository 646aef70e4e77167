// The replay of a shared cluster: its nodes, its queue, and what has just happened.
import { choice, controls } from '../lib/controls.js';
import { card, fill, h, note } from '../lib/dom.js';
import { clock, count, counted, number, seconds } from '../lib/format.js';
import { host } from '../lib/host.js';
import { legend, swatch } from '../lib/legend.js';
import { countUpTo, largest, sum } from '../lib/numbers.js';
import { nodeChart } from './fleet_chart.js';
import { Looks, STATE_COLOURS } from './fleet_looks.js';
import { nodeMap } from './fleet_map.js';
import { captionOf, during, FleetStory } from './fleet_story.js';
import { controlsOf, playByKeys, Player } from './player.js';
import { editorOf, incidentEditor } from './replay_incidents.js';
import { keepFocus, keepTime, restoreFocus, restoreTime } from './replay_place.js';

/** @typedef {import('./fleet_story.js').Spell} Spell */

const LINES = 5;
const MOST_EVENTS_AT_A_GLANCE = 6000;
const EVENTS_IN_CLOSE_UP = 1500;
const SPELLS_IN_CLOSE_UP = 12;

/**
 * It jumps between interruptions or, without any, between starts.
 * @param {FleetStory} story
 */
function playerOf({ events, spells, interruptions, end }) {
  const interrupted = interruptions.length > 0;
  const stops = interrupted ? interruptions : events.filter(({ kind }) => kind === 'start');
  const spell = sum(spells.map(({ from, to }) => Math.min(to, end) - from)) / (spells.length || 1);
  const wanted = Math.max((end * EVENTS_IN_CLOSE_UP) / events.length, SPELLS_IN_CLOSE_UP * spell);
  const closeUp = Math.min(wanted, end / 4);
  const player = new Player({
    end,
    stops: [...new Set(stops.map(({ time }) => time))],
    // About twenty events a second, and the whole run in no less than twenty.
    pace: end / Math.max(events.length / 20, 20),
    lengths: [end, closeUp, closeUp / 8],
    view: events.length > MOST_EVENTS_AT_A_GLANCE ? 1 : 0,
  });
  return { player, stop: interrupted ? 'interruption' : 'start' };
}

/**
 * A list that keeps its height, so that the page stays still while it plays.
 * @param {string} name
 */
function roster(name) {
  const [title, list] = [h('h3'), h('ul')];
  return {
    element: h('div', { class: 'roster', 'data-roster': name }, title, list),
    list,
    /**
     * @template Item
     * @param {string} heading
     * @param {Item[]} items
     * @param {(item: Item) => import('../lib/dom.js').Child[]} line
     * @param {number} [more] How many there are beside these.
     */
    show(heading, items, line, more = 0) {
      const rest = more + Math.max(items.length - LINES, 0);
      title.textContent = heading;
      fill(
        list,
        items.slice(0, LINES).map((item) => h('li', {}, line(item))),
        rest > 0 && h('li', { class: 'muted' }, `and ${count(rest)} more`),
      );
    },
  };
}

/**
 * @param {FleetStory} story
 * @param {Looks} looks
 * @param {Player} player
 */
function rostersOf(story, looks, player) {
  const [running, waiting, latest] = ['running', 'waiting', 'latest'].map(roster);
  const named = (/** @type {string} */ name) => h('span', { class: 'name', title: name }, name);
  const aside = (/** @type {string} */ text) => h('span', { class: 'muted' }, text);
  const update = (/** @type {Spell[]} */ spells) => {
    const { time } = player;
    const held = spells
      .flatMap(({ job, accelerators = 0, state }) => (job ? [{ job, accelerators, state }] : []))
      .sort((a, b) => b.accelerators - a.accelerators);
    running.show(
      `On the nodes: ${counted(held.length, 'job')}`,
      held,
      ({ job, accelerators, state }) => {
        const look = looks.of(job);
        return [
          state === 'down' ? swatch(STATE_COLOURS.down) : swatch(look.colour, look.shape),
          named(job.name),
          aside(state === 'down' ? 'down' : counted(accelerators, 'accelerator')),
        ];
      },
    );
    const waits = during(story.queue.waits, time);
    waiting.show(`In the queue: ${counted(waits.length, 'job')}`, waits, ({ job, from }) => [
      named(job.name),
      aside(`needs ${count(job.accelerators)}, waited ${seconds(time - from)}`),
    ]);
    const { events, more } = story.latest(time, LINES);
    // Read aloud only when paused: it would never catch up.
    latest.list.ariaLive = player.playing ? 'off' : 'polite';
    const told = (/** @type {(typeof events)[number]} */ event) => [
      aside(clock(event.time, player.end)),
      h(
        'span',
        { class: story.interruptions.includes(event) ? 'alarm' : undefined },
        captionOf(event),
      ),
    ];
    latest.show('Latest events', events, told, more);
  };
  const elements = [running, waiting, latest].map((one) => one.element);
  return { element: h('div', { class: 'rosters' }, elements), update };
}

/**
 * @param {FleetStory} story
 * @param {Looks} looks
 */
function keysOf(story, looks) {
  const has = (/** @type {Spell['state']} */ state) =>
    story.spells.some((one) => one.state === state && one.to > one.from);
  const fails = story.interruptions.filter(({ kind }) => kind === 'failure').length;
  const keys = [
    ...looks.keys(),
    { label: 'Free', colour: 'well' },
    story.faults.length > 0 && { label: 'A fault just now', colour: 'red', shape: 'ring' },
    has('down') && { label: 'Its job is down (–)', colour: STATE_COLOURS.down },
    has('broken') && { label: 'Broken, no spare (×)', colour: STATE_COLOURS.broken },
    has('closed') && { label: 'Closed (/)', colour: STATE_COLOURS.closed },
    fails > 0 && { label: 'A job fails', colour: 'red', shape: 'tick' },
    fails < story.interruptions.length && {
      label: 'A job is preempted or stopped',
      colour: 'ink',
      shape: 'tick',
    },
  ];
  return legend(keys.flatMap((key) => key || []));
}

/** @param {Schema.FleetPageData} page */
function leadOf({ result: { fleet }, story }) {
  const { lost_work: lost, preempted, useful } = story.breakdown_node_s;
  const hours = (/** @type {number} */ part) => number(part / 3600);
  const { replications, nodes } = fleet;
  return [
    replications > 1 ? `The first of ${counted(replications, 'replication')}` : 'The run',
    ` takes ${seconds(story.makespan_s)}. Of its ${hours(nodes * story.makespan_s)} node-hours, ${hours(useful)} are useful work`,
    lost > 0 && `, ${hours(lost)} are lost to failures`,
    preempted > 0 && `, ${hours(preempted)} are lost to preemption`,
    '. Each block of nodes is a leaf of the network.',
  ];
}

/** @param {Schema.FleetPageData} page */
export function fleetReplayView(page) {
  const story = new FleetStory(page.story);
  const cut =
    !page.story.complete &&
    note(
      `This page has room for the first ${counted(story.events.length, 'event')}: ${seconds(story.end)} of ${seconds(page.story.makespan_s)}. The other sections cover the whole run.`,
    );
  const heading = { name: 'Replay', title: 'Replay', lead: leadOf(page) };
  if (story.end === 0) return cut && card(heading, cut);
  const looks = new Looks(story);
  const { player, stop } = playerOf(story);
  // It opens when the queue is at its longest, which says more than an empty cluster.
  const { times, lengths } = story.queue;
  player.time = times[lengths.indexOf(largest(lengths))] || story.end / 2;
  restoreTime(player);
  const parts = { nodes: story.leaves.length, switches: page.story.leaf_switches };
  const editor = host?.editable
    ? incidentEditor(page.result.scenario, player, parts, () => keepFocus(section, player))
    : undefined;
  /** @type {Spell[]} */
  let now = [];
  const map = nodeMap(story, looks, () => now, player, editor?.fail);
  const chart = nodeChart(story, looks, player);
  const rosters = rostersOf(story, looks, player);
  const keys = h('div', {}, keysOf(story, looks));
  const colouring =
    looks.groups.size > 1 &&
    choice('Colour by', ['Job', 'Group'], 0, (i) => {
      looks.byGroup = i === 1;
      fill(keys, keysOf(story, looks));
      chart.redraw();
      player.seek();
    });
  const buttons = controlsOf(player, stop);
  player.onChange = () => {
    now = during(story.spells, player.time);
    buttons.update();
    keepTime(player);
    map.redraw();
    chart.update();
    rosters.update(now);
  };
  player.seek();

  const section = card(
    heading,
    cut,
    buttons.element,
    map.element,
    controls(keys, colouring),
    rosters.element,
    editor && editorOf('a node', ...editor.elements),
    chart.element,
    h(
      'p',
      { class: 'note keys' },
      `Click the chart to go there. With the focus in the replay, K plays and pauses, J and L jump between ${stop}s, and comma and full stop between events.`,
    ),
  );
  playByKeys(section, player, {
    ',': () => player.jump(story.times.findLast((time) => time < player.time)),
    '.': () => player.jump(story.times[countUpTo(story.times, player.time)]),
  });
  restoreFocus(section);
  return section;
}
