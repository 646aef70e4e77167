// The animated replay of one run, or of several policies that race on the same failures.
import { card, h, note } from '../lib/dom.js';
import { counted, seconds } from '../lib/format.js';
import { host } from '../lib/host.js';
import { clamp, largest, smallest } from '../lib/numbers.js';
import { plotOf } from '../lib/plot.js';
import { SERIES_COLOURS } from '../lib/theme.js';
import { policiesOf } from './causes.js';
import { controlsOf, playByKeys, Player } from './player.js';
import { editorOf, incidentEditor } from './replay_incidents.js';
import { mapLegend } from './replay_map.js';
import { keepFocus, keepTime, restoreFocus, restoreTime } from './replay_place.js';
import { policyEditor } from './replay_policy.js';
import { progressPlot } from './replay_progress.js';
import { racerPanel } from './replay_racer.js';
import { Story } from './replay_story.js';

// Red stands for failures.
const RACER_COLOURS = SERIES_COLOURS.filter((colour) => colour !== 'red');
const FAILURES_IN_CLOSE_UP = 3;
const CHECKPOINTS_IN_DETAIL = 12;
const MOST_FAILURES_AT_A_GLANCE = 60;
// The controls, a caption, the counts and a map take this much of the screen, beside the plot.
const HEIGHT_BESIDE_PLOT = 590;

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

/**
 * The job's nodes and, in a site that can run the scenario again, the means to fail them.
 * @param {Schema.RunPageData} page
 * @param {Schema.RunResult} run
 * @param {Player} player
 * @param {() => void} beforeChange
 */
function clusterOf(
  { result, stories: [{ blocks, cluster_nodes: given }] },
  run,
  player,
  beforeChange,
) {
  const numbers = given.length > 0 ? given : [...Array(run.nodes).keys()];
  if (!host?.editable) return { numbers, blocks: [] };
  const switches = [...new Set(blocks.flatMap((block) => block.switches))];
  const parts = { nodes: largest(numbers) + 1, switches };
  const { elements, fail } = incidentEditor(result.scenario, player, parts, beforeChange);
  const editor = editorOf(
    switches.length > 0 ? 'a node or a switch' : 'a node',
    ...elements,
    policyEditor(result.scenario, run, beforeChange),
  );
  return { numbers, blocks: switches.length > 0 ? blocks : [], fail, editor };
}

/** @param {Schema.RunPageData} page */
export function replayView(page) {
  const {
    result: { run },
    stories,
  } = page;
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
  restoreTime(player);
  const cluster = clusterOf(page, run, player, () => keepFocus(section, player));
  const buttons = controlsOf(player, 'failure');
  const progress = plotOf(
    'Steps done against time',
    progressPlot(racers, 0, player.sight),
    clamp(innerHeight - HEIGHT_BESIDE_PLOT, 170, 320),
  );
  const panels = racers.map((racer) => racerPanel(racer, cluster, player, racers.length === 1));
  player.onChange = () => {
    buttons.update();
    keepTime(player);
    progress.update(progressPlot(racers, player.time, player.sight));
    for (const panel of panels) {
      // Read aloud only when paused: it would never catch up.
      panel.caption.ariaLive = player.playing ? 'off' : 'polite';
      panel.update();
    }
  };
  player.seek();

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
    buttons.element,
    progress.element,
    h(
      'div',
      { class: 'racers' },
      panels.map((panel) => panel.element),
    ),
    mapLegend(
      cluster,
      racers.some(({ story }) =>
        story.events.some(({ kind }) => kind === 'trade' || kind === 'move'),
      ),
    ),
    cluster.editor,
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
  restoreFocus(section);
  return section;
}
