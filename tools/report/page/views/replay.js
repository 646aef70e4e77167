// The animated replay of one run, or of several policies that race on the same failures.
import { button, choice, controls, onKeys } from '../lib/controls.js';
import { card, h, note } from '../lib/dom.js';
import { clock, counted, DAY, seconds } from '../lib/format.js';
import { clamp, countUpTo, largest, smallest } from '../lib/numbers.js';
import { plotOf } from '../lib/plot.js';
import { SERIES_COLOURS } from '../lib/theme.js';
import { policiesOf } from './causes.js';
import { progressPlot } from './replay_progress.js';
import { mapLegend, racerPanel } from './replay_racer.js';
import { Story } from './replay_story.js';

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
// Red stands for failures.
const RACER_COLOURS = SERIES_COLOURS.filter((colour) => colour !== 'red');
const VIEWS = ['Whole run', 'Close-up', 'Detail'];
const FAILURES_IN_CLOSE_UP = 3;
const CHECKPOINTS_IN_DETAIL = 12;
const MOST_FAILURES_AT_A_GLANCE = 60;

class Player {
  /**
   * @param {import('./replay_racer.js').Racer[]} racers
   * @param {number} end
   */
  constructor(racers, end) {
    this.end = end;
    this.failures = [...new Set(racers.flatMap(({ story }) => story.faultTimes))]
      .filter((time) => time <= end)
      .sort((a, b) => a - b);
    this.between = this.end / (this.failures.length + 1);
    // About one failure in three seconds, and the whole run in no less than twenty.
    const wanted = Math.min(this.between / 3, this.end / 20);
    this.speed = SPEEDS[Math.max(countUpTo(SPEEDS, wanted * 1.5) - 1, 0)];
    const closeUp = Math.min(this.between * FAILURES_IN_CLOSE_UP, this.end / 4);
    const saves = largest(racers.map(({ story }) => story.checkpoints.length));
    const detail = Math.min((this.end / saves) * CHECKPOINTS_IN_DETAIL, closeUp / 4);
    /** How much of the run each of VIEWS has in sight. */
    this.lengths = [this.end, closeUp, detail];
    this.view = this.failures.length > MOST_FAILURES_AT_A_GLANCE ? 1 : 0;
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
  get nextFailure() {
    return this.failures[countUpTo(this.failures, this.time)];
  }

  get previousFailure() {
    return this.failures.findLast((time) => time < this.time);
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

/** @param {Player} player */
function controlsOf(player) {
  const play = button('Play', () => player.toggle(), { class: 'primary' });
  const previous = button('Previous failure', () => player.jump(player.previousFailure));
  const next = button('Next failure', () => player.jump(player.nextFailure));
  const speeds = SPEEDS.filter(
    (speed) => speed === player.speed || (speed >= player.speed / 100 && speed <= player.end / 3),
  );
  const speedNames = speeds.map((speed) => `${seconds(speed).replace(/\.0+ /, ' ')} a second`);
  const now = h('b', { class: 'end', role: 'timer' });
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
    now,
  );
  const update = () => {
    const label = player.playing ? 'Pause' : 'Play';
    if (play.textContent !== label) play.textContent = label;
    previous.ariaDisabled = String(player.previousFailure === undefined);
    next.ariaDisabled = String(player.nextFailure === undefined);
    now.textContent = `${clock(player.time, player.end)} of ${seconds(player.end)}`;
    now.dataset.seconds = String(player.time);
    scrubber.valueAsNumber = player.time / player.end;
    scrubber.setAttribute('aria-valuetext', now.textContent);
  };
  return { elements: [row, scrubber], update };
}

/** @param {Schema.RunPageData} page */
export function replayView({ result: { run }, stories }) {
  if (!run || stories.length === 0 || stories[0].end_s === 0) return undefined;
  const racers = policiesOf(run).map(({ name, run: one }, i) => ({
    name,
    colour: RACER_COLOURS[i % RACER_COLOURS.length],
    story: new Story(stories[i], run.nodes),
    pool: one.spares.pool === undefined ? undefined : one.spares.pool + (one.spares.in_racks ?? 0),
  }));
  const cut = racers.filter((_, i) => stories[i].events_left_out > 0).map(({ story }) => story.end);
  const last = largest(racers.map(({ story }) => story.end));
  const player = new Player(racers, smallest([last, ...cut]));
  const buttons = controlsOf(player);
  const progress = plotOf('Steps done against time', progressPlot(racers, 0, player.sight), 320);
  const panels = racers.map((racer) => racerPanel(racer, player, racers.length === 1));
  player.onChange = () => {
    buttons.update();
    progress.update(progressPlot(racers, player.time, player.sight));
    for (const panel of panels) {
      // Read aloud only when paused: it would never catch up.
      panel.caption.ariaLive = player.playing ? 'off' : 'polite';
      panel.update();
    }
  };
  player.seek(0);

  const which =
    run.replications > 1 ? `The first of ${counted(run.replications, 'simulated run')}` : 'The run';
  const failures = counted(racers[0].story.faults.length, 'failure');
  const section = card(
    {
      name: 'Replay',
      title: 'Replay',
      lead:
        racers.length > 1
          ? `${racers.length} policies race through the same failures. ${run.replications > 1 ? `${which}.` : ''}`
          : `${which}, with ${failures}.`,
    },
    buttons.elements,
    progress.element,
    h(
      'div',
      { class: 'racers' },
      panels.map((panel) => panel.element),
    ),
    mapLegend(run.nodes),
    cut.length > 0 &&
      note(
        `This page has room for the first ${seconds(player.end)} of ${seconds(stories[0].end_s)}.`,
      ),
    stories.some((story) => story.checkpoints_left_out > 0) &&
      note('Of many checkpoints in a row, only some are marked.'),
    h(
      'p',
      { class: 'note keys' },
      'With the focus in the replay, K plays and pauses, and J and L jump between failures.',
    ),
  );
  section.tabIndex = -1;
  onKeys(section, {
    k: () => player.toggle(),
    l: () => player.jump(player.nextFailure),
    j: () => player.jump(player.previousFailure),
  });
  return section;
}
