// The names and colours of the parts of a step and of a run, the same in every picture.
import { sum } from '../lib/numbers.js';

/** @typedef {{label: string, colour: string}} Look */

/** @type {Record<keyof Schema.StepResult_Breakdown, Look>} */
export const STEP_PARTS = {
  bubble: { label: 'Pipeline bubble', colour: 'purple' },
  straggler: { label: 'Waiting for stragglers', colour: 'purple' },
  slow_devices: { label: 'Unnoticed slow devices', colour: 'purple' },
  input_stall: { label: 'Waiting for input', colour: 'purple' },
  serial: { label: 'Serial work', colour: 'purple' },
  tensor_comm: { label: 'Tensor-parallel traffic', colour: 'orange' },
  context_comm: { label: 'Context-parallel traffic', colour: 'orange' },
  expert_comm: { label: 'Expert-parallel traffic', colour: 'orange' },
  pipeline_comm: { label: 'Traffic between stages', colour: 'orange' },
  data_comm: { label: 'Data-parallel traffic', colour: 'orange' },
  other_comm: { label: 'Other traffic', colour: 'orange' },
  optimizer: { label: 'Optimizer step', colour: 'sky' },
  recompute: { label: 'Recomputation', colour: 'sky' },
  compute: { label: 'Compute', colour: 'blue' },
};

/** @type {Record<Exclude<keyof Schema.RunBreakdown, 'useful'>, Look>} */
export const RUN_LOSSES = {
  checkpoint: { label: 'Writing checkpoints', colour: 'green' },
  lost_work: { label: 'Work lost to failures', colour: 'red' },
  detection: { label: 'Detecting failures', colour: 'red' },
  restart: { label: 'Restarting', colour: 'red' },
  load: { label: 'Loading checkpoints', colour: 'red' },
  warmup: { label: 'Warming up', colour: 'red' },
  waiting: { label: 'Waiting for repairs', colour: 'red' },
  degraded: { label: 'Running degraded', colour: 'red' },
};

/** The families of parts, one for each colour. */
export const FAMILIES = [
  { label: 'Compute', colour: 'blue' },
  { label: 'Compute overhead', colour: 'sky' },
  { label: 'Exposed communication', colour: 'orange' },
  { label: 'Bubble and waiting', colour: 'purple' },
  { label: 'Checkpoints', colour: 'green' },
  { label: 'Failures and recovery', colour: 'red' },
];

/**
 * @template {string} Key
 * @param {Record<Key, Look>} looks
 * @param {Record<NoInfer<Key>, number>} values
 */
export function partsOf(looks, values) {
  const keys = /** @type {Key[]} */ (Object.keys(looks));
  return keys.map((key) => ({ key, ...looks[key], value: values[key] }));
}

/**
 * The time of a run, or else of a step, by family.
 * @param {Schema.StepResult} step
 * @param {Schema.RunResult} [run]
 */
export function timeByFamily(step, run) {
  const steps = run ? run.breakdown_s.useful / step.time_s : 1;
  const parts = [
    ...partsOf(STEP_PARTS, step.breakdown_s).map((part) => ({
      ...part,
      value: part.value * steps,
    })),
    ...(run ? partsOf(RUN_LOSSES, run.breakdown_s) : []),
  ];
  return FAMILIES.map((family) => ({
    ...family,
    value: sum(parts.filter((part) => part.colour === family.colour).map((part) => part.value)),
  }));
}
