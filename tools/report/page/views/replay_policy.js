// The controls with which the reader of a replay changes the scenario's `checkpoint`.
import { choice, controls } from '../lib/controls.js';
import { h } from '../lib/dom.js';
import { seconds } from '../lib/format.js';
import { changeScenario, keep, kept } from '../lib/host.js';

/** @typedef {Record<string, unknown>} Keys */

const INTERVALS = [
  'young_daly',
  'daly',
  'adaptive',
  '1 min',
  '5 min',
  '15 min',
  '30 min',
  '1 h',
  '2 h',
  '4 h',
  '8 h',
  '1 d',
  'never',
];
const MODES = ['blocking', 'async', 'peer_memory'];
/** @type {Record<string, string | undefined>} */
const NAMES = {
  young_daly: 'Young-Daly',
  daly: 'Daly',
  peer_memory: 'peer memory',
  on_notice: 'on notice',
};
const IN_MEMORY = ['copies', 'peers', 'data_shards', 'parity_shards'];
/** @type {Record<string, string[]>} The keys that each mode refuses. */
const REFUSED = {
  blocking: ['stall', 'fixed_stall', 'first_stall', 'slowdown', ...IN_MEMORY],
  async: IN_MEMORY,
  peer_memory: ['keep_every'],
};
// For a job without a model, whose checkpoints have no size.
const USUAL_WRITE = '2 min';
const USUAL_STALL = '5 s';

/**
 * Keys that the mode refuses are unset, and come back with a mode that takes them.
 * @param {Keys} checkpoint
 * @param {string} mode
 * @returns {Keys}
 */
function keysForMode(checkpoint, mode) {
  /** @type {Keys} */
  const setAside = Object(kept('replay.checkpoint'));
  /** @type {Keys} */
  const keys = { mode };
  for (const key of new Set(Object.values(REFUSED).flat())) {
    if (!REFUSED[mode].includes(key)) {
      if (key in setAside && !(key in checkpoint)) keys[key] = setAside[key];
      delete setAside[key];
    } else if (key in checkpoint) {
      setAside[key] = checkpoint[key];
      // Null also unsets what a preset gives.
      keys[key] = null;
    }
  }
  keep('replay.checkpoint', setAside);
  if (checkpoint.name === 'memory') keys.name = null;
  return keys;
}

/**
 * @param {Schema.Scenario} scenario
 * @param {Schema.RunResult} run
 * @param {() => void} beforeChange
 */
export function policyEditor(scenario, run, beforeChange) {
  /** @type {Keys} */
  const checkpoint = { ...scenario.checkpoint };
  const [tier] = run.tiers;
  const change = (/** @type {Keys} */ keys) => {
    const next = { ...checkpoint, ...keys };
    if (run.checkpoint_bytes === undefined && next.interval !== 'never') {
      if (!next.write_time) keys.write_time = USUAL_WRITE;
      if ((next.mode ?? tier.mode) !== 'blocking' && !next.stall) keys.stall = USUAL_STALL;
    }
    Object.assign(checkpoint, keys);
    for (const key of Object.keys(keys)) if (keys[key] === null) delete checkpoint[key];
    beforeChange();
    changeScenario(
      ...Object.entries(keys).map(([key, value]) => ({ path: ['checkpoint', key], value })),
    );
  };
  const interval = String(checkpoint.interval ?? INTERVALS[0]);
  const intervals = [...new Set([...INTERVALS, interval])];
  const names = (/** @type {string[]} */ words) => words.map((word) => NAMES[word] ?? word);
  const effect =
    tier.interval_s === undefined
      ? 'makes no regular saves'
      : `stops for ${seconds(tier.stall_s)} every ${seconds(tier.interval_s)}`;
  return controls(
    choice('Checkpoint interval', names(intervals), intervals.indexOf(interval), (i) =>
      change({ interval: intervals[i] }),
    ),
    choice('Checkpoint mode', names(MODES), MODES.indexOf(tier.mode), (i) =>
      change(keysForMode(checkpoint, MODES[i])),
    ),
    h(
      'span',
      { class: 'note' },
      `${run.policies.length > 0 ? 'The base scenario' : 'The job'} ${effect}.`,
    ),
  );
}
