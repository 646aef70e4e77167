// The clock of a replay, and its controls.
import { button, choice, controls, onKeys } from '../lib/controls.js';
import { h } from '../lib/dom.js';
import { clock, DAY, seconds } from '../lib/format.js';
import { clamp, countUpTo } from '../lib/numbers.js';

/** Simulated seconds for each second of playing. */
const SPEEDS = [
  0.1,
  1,
  10,
  60,
  300,
  1200,
  3600,
  3 * 3600,
  12 * 3600,
  2 * DAY,
  7 * DAY,
  30 * DAY,
  180 * DAY,
];
const VIEWS = ['Whole run', 'Close-up', 'Detail'];

export class Player {
  /**
   * @param {object} run
   * @param {number} run.end
   * @param {number[]} run.stops The times to jump between, in rising order.
   * @param {number} run.pace About how many simulated seconds a second of playing should take.
   * @param {number[]} run.lengths How much of the run each of VIEWS has in sight.
   * @param {number} run.view
   */
  constructor({ end, stops, pace, lengths, view }) {
    this.end = end;
    this.stops = stops;
    this.speed = SPEEDS[Math.max(countUpTo(SPEEDS, pace * 1.5) - 1, 0)];
    this.lengths = lengths;
    this.view = view;
    this.time = 0;
    this.playing = false;
    this.frame = 0;
    this.onChange = () => {};
  }

  get linger() {
    return this.speed * 1.5;
  }

  /** @returns {[number, number]} */
  get sight() {
    const length = this.lengths[this.view];
    const from = clamp(this.time - 0.7 * length, 0, this.end - length);
    return [from, from + length];
  }

  /** @returns {number | undefined} */
  get nextStop() {
    return this.stops[countUpTo(this.stops, this.time)];
  }

  get previousStop() {
    return this.stops.findLast((time) => time < this.time);
  }

  /** @param {number | undefined} time */
  seek(time = this.time) {
    this.time = clamp(time, 0, this.end);
    if (this.time === this.end) this.playing = false;
    this.onChange();
  }

  /** @param {number | undefined} time */
  jump(time) {
    this.playing = false;
    this.seek(time);
  }

  toggle() {
    cancelAnimationFrame(this.frame);
    this.playing = !this.playing;
    let last = performance.now();
    const advance = () => {
      if (!this.playing) return;
      const now = performance.now();
      // A hidden tab gets no frames, and must not leap when it is shown again.
      this.seek(this.time + (this.speed * Math.min(now - last, 250)) / 1000);
      last = now;
      this.frame = requestAnimationFrame(advance);
    };
    this.seek(this.playing && this.time === this.end ? 0 : this.time);
    this.frame = requestAnimationFrame(advance);
  }
}

/**
 * @param {Player} player
 * @param {string} stop What it jumps between: "failure".
 */
export function controlsOf(player, stop) {
  const play = button('Play', () => player.toggle(), { class: 'primary' });
  const previous = button(`Previous ${stop}`, () => player.jump(player.previousStop));
  const next = button(`Next ${stop}`, () => player.jump(player.nextStop));
  const speeds = SPEEDS.filter(
    (speed) => speed === player.speed || (speed >= player.speed / 100 && speed <= player.end / 3),
  );
  const speedNames = speeds.map((speed) => `${seconds(speed).replace(/\.0+ /, ' ')} a second`);
  const now = h('b', { role: 'timer' });
  // In shares of the run, which keeps the end exact.
  const scrubber = h('input', {
    type: 'range',
    min: 0,
    max: 1,
    step: 'any',
    'aria-label': 'Time in the run',
  });
  scrubber.addEventListener('input', () => player.seek(scrubber.valueAsNumber * player.end));
  const row = controls(
    play,
    previous,
    next,
    choice('Speed', speedNames, speeds.indexOf(player.speed), (i) => (player.speed = speeds[i])),
    choice('View', VIEWS, player.view, (i) => {
      player.view = i;
      player.seek();
    }),
  );
  const update = () => {
    const label = player.playing ? 'Pause' : 'Play';
    if (play.textContent !== label) play.textContent = label;
    previous.ariaDisabled = String(player.previousStop === undefined);
    next.ariaDisabled = String(player.nextStop === undefined);
    now.textContent = `${clock(player.time, player.end)} of ${seconds(player.end)}`;
    now.dataset.seconds = String(player.time);
    scrubber.valueAsNumber = player.time / player.end;
    scrubber.setAttribute('aria-valuetext', now.textContent);
  };
  const element = h('div', { class: 'deck' }, row, h('div', { class: 'scrubber' }, scrubber, now));
  return { element, update };
}

/**
 * @param {HTMLElement} section
 * @param {Player} player
 * @param {Record<string, () => void>} [more]
 */
export function playByKeys(section, player, more = {}) {
  section.tabIndex = -1;
  onKeys(section, {
    k: () => player.toggle(),
    l: () => player.jump(player.nextStop),
    j: () => player.jump(player.previousStop),
    ...more,
  });
}
