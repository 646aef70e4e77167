// The colours of jobs and of nodes that are out of service, the same in the map and in the chart.
import { colour } from '../lib/theme.js';
import { LOOKS } from './fleet_story.js';

/** @typedef {import('./fleet_story.js').Job} Job */

// Red stands for failures. Each hue is used in full, and pale.
const HUES = ['blue', 'orange', 'green', 'purple', 'sky', 'yellow'];
const PALE = 0.45;

export const STATE_COLOURS = { down: 'red', broken: 'ink', closed: 'grey' };

/** @param {number} place */
function lookAt(place) {
  const pale = place % LOOKS >= HUES.length;
  return { colour: HUES[place % HUES.length], shape: pale ? 'pale' : '' };
}

export class Looks {
  /** @param {import('./fleet_story.js').FleetStory} story */
  constructor(story) {
    const names = new Set(story.events.flatMap(({ job }) => job?.group ?? []));
    this.groups = new Map([...names].map((name, i) => [name, i]));
    this.byGroup = false;
  }

  /** @param {Job} job */
  of(job) {
    return lookAt(this.byGroup ? (this.groups.get(job.group) ?? 0) : Math.max(job.look, 0));
  }

  /** @param {import('./fleet_story.js').Spell} spell */
  fillOf({ state, job }) {
    if (state !== 'runs') return colour(STATE_COLOURS[state]);
    const look = job ? this.of(job) : lookAt(0);
    return colour(look.colour, look.shape ? PALE : 1);
  }

  /** The groups, if each has a colour of its own. */
  keys() {
    if (!this.byGroup || this.groups.size > LOOKS) return [];
    return [...this.groups].map(([name, i]) => ({ label: name || 'No group', ...lookAt(i) }));
  }
}
