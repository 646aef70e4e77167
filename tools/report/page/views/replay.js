// The animated replay of one run, or of several policies that race on the same failures.
import { card, h, note } from '../lib/dom.js';
import { counted, seconds } from '../lib/format.js';
import { largest, smallest } from '../lib/numbers.js';
import { plotOf } from '../lib/plot.js';
import { SERIES_COLOURS } from '../lib/theme.js';
import { policiesOf } from './causes.js';
import { controlsOf, playByKeys, Player } from './player.js';
import { progressPlot } from './replay_progress.js';
import { mapLegend, racerPanel } from './replay_racer.js';
import { Story } from './replay_story.js';

// Red stands for failures.
const RACER_COLOURS = SERIES_COLOURS.filter((colour) => colour !== 'red');
const FAILURES_IN_CLOSE_UP = 3;
const CHECKPOINTS_IN_DETAIL = 12;
const MOST_FAILURES_AT_A_GLANCE = 60;

/**
 * @param {import('./replay_racer.js').Racer[]} racers
 * @param {number} end
 */
function playerOf(racers, end) {
  const stops = [...new Set(racers.flatMap(({ story }) => story.faultTimes))]
    .filter((time) => time <= end)
    .sort((a, b) => a - b);
  const between = end / (stops.length + 1);
  const closeUp = Math.min(between * FAILURES_IN_CLOSE_UP, end / 4);
  const saves = largest(racers.map(({ story }) => story.checkpoints.length));
  const detail = Math.min((end / saves) * CHECKPOINTS_IN_DETAIL, closeUp / 4);
  return new Player({
    end,
    stops,
    // About one failure in three seconds, and the whole run in no less than twenty.
    pace: Math.min(between / 3, end / 20),
    lengths: [end, closeUp, detail],
    view: stops.length > MOST_FAILURES_AT_A_GLANCE ? 1 : 0,
  });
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
  const player = playerOf(racers, smallest([last, ...cut]));
  const buttons = controlsOf(player, 'failure');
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
  playByKeys(section, player);
  return section;
}
