// The progress lines of a replay: they climb, mark their checkpoints and fall back.
import { largeCount, seconds } from '../lib/format.js';
import { countUpTo, largest, smallest } from '../lib/numbers.js';
import { isStop } from './replay_story.js';

/**
 * @typedef {import('./replay_racer.js').Racer} Racer
 * @typedef {import('./replay_story.js').Story} Story
 */

// More marks than this would hide the line.
const MOST_MARKS = 200;
const MOST_LARGE_MARKS = 60;
const MOST_CORNERS = 1500;

/**
 * @param {Story} story
 * @param {number} from
 * @param {number} to
 */
function eventsBetween(story, from, to) {
  return story.events.slice(countUpTo(story.times, from), countUpTo(story.times, to));
}

/**
 * @param {Story} story
 * @param {number} from
 * @param {number} until
 */
function lineBetween(story, from, until) {
  const to = Math.min(until, story.end);
  if (to < from) return [];
  const events = eventsBetween(story, from, to);
  // Among very many events, only the long falls can be seen.
  const stride = Math.ceil(events.length / MOST_CORNERS);
  const visible = (story.stepAt(to) - story.stepAt(from)) / 1000;
  const corners = events.flatMap(({ time, step, stepsLost }, i) => {
    if (i % stride !== 0 && stepsLost <= visible) return [];
    return stepsLost > 0
      ? [
          { x: time, y: step + stepsLost },
          { x: time, y: step },
        ]
      : [{ x: time, y: step }];
  });
  return [{ x: from, y: story.stepAt(from) }, ...corners, { x: to, y: story.stepAt(to) }];
}

/**
 * @param {Racer[]} racers
 * @param {number} time
 * @param {[number, number]} sight
 * @returns {import('../lib/plot.js').Plot}
 */
export function progressPlot(racers, time, [from, to]) {
  const marksOf = (
    /** @type {Story} */ story,
    /** @type {(event: import('./replay_story.js').Event) => boolean} */ isMarked,
  ) => {
    const inSight = eventsBetween(story, from, to).filter(isMarked);
    const past = inSight.length > MOST_MARKS ? [] : inSight.filter((event) => event.time <= time);
    return {
      radius: inSight.length > MOST_LARGE_MARKS ? 3 : 5,
      points: past.map((event) => ({
        x: event.time,
        y: event.step + event.stepsLost,
        lines: [event.caption],
      })),
    };
  };
  const lines = racers.map(({ name, colour, story }) => ({
    past: {
      label: racers.length > 1 ? name : 'Progress',
      colour,
      points: lineBetween(story, from, time),
    },
    future: { label: '', colour, opacity: 0.25, points: lineBetween(story, time, to) },
    head: {
      label: '',
      colour,
      radius: 5,
      points: time <= story.end ? [{ x: time, y: story.stepAt(time) }] : [],
    },
  }));
  const steps = lines.flatMap(({ past, future }) =>
    [...past.points, ...future.points].map((point) => point.y),
  );
  const [low, high] = [smallest(steps), largest(steps)];
  const margin = Math.max((high - low) / 25, 1);
  return {
    x: { title: 'Time since the start', quantity: seconds, range: [from, to] },
    y: {
      title: 'Steps done',
      quantity: largeCount,
      whole: true,
      range: [Math.max(low - margin, 0), high + margin],
    },
    series: [
      ...racers.map(({ story }) => ({
        label: 'Interruption',
        colour: 'red',
        marker: /** @type {const} */ ('cross'),
        ...marksOf(story, isStop),
      })),
      ...racers.map(({ story, colour }) => ({
        label: 'Checkpoint',
        colour,
        marker: /** @type {const} */ ('diamond'),
        ...marksOf(story, (event) => event.kind === 'checkpoint'),
      })),
      // The one key for the checkpoints of every racer.
      { label: 'Checkpoint', colour: 'muted', marker: 'diamond', points: [] },
      ...lines.map(({ head }) => ({ ...head, marker: /** @type {const} */ ('dot') })),
      ...lines.map(({ past }) => ({ ...past, draw: /** @type {const} */ ('line') })),
      ...lines.map(({ future }) => ({ ...future, draw: /** @type {const} */ ('line') })),
    ],
  };
}
