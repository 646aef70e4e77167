// The names and colours of the parts of a step and of a run, the same in every picture.
// The parts themselves come from the schema: see Part in options.proto.
import { capitalised } from '../lib/format.js';
import { sum } from '../lib/numbers.js';

/** @typedef {{label: string, colour: string}} Look */

/** The families of parts, one for each colour. The last holds all that failures cost. */
export const FAMILIES = [
  { label: 'Compute', colour: 'blue', family: 'work' },
  { label: 'Compute overhead', colour: 'sky', family: 'overhead' },
  { label: 'Exposed communication', colour: 'orange', family: 'traffic' },
  { label: 'Bubble and waiting', colour: 'purple', family: 'waiting' },
  { label: 'Checkpoints', colour: 'green', family: 'checkpoints' },
  { label: 'Failures and recovery', colour: 'red' },
];

/** @type {Schema.PageParts} */
const PARTS = JSON.parse(document.getElementById('parts')?.textContent ?? '');

/**
 * @param {Schema.Part[]} parts
 * @param {Record<string, string | undefined>} [own] Colours by key, in place of the family's.
 */
function looksOf(parts, own = {}) {
  const looks = parts.map(({ key, label, family }) => {
    const colour = own[key] ?? FAMILIES.find((one) => one.family === family)?.colour ?? 'red';
    return [key, { label: capitalised(label), colour, family }];
  });
  return Object.fromEntries(looks);
}

/** @type {Record<keyof Schema.StepResult_Breakdown, Look>} */
export const STEP_PARTS = looksOf([...PARTS.step].reverse());

/** @type {Record<keyof Schema.RunBreakdown, Look & {family: string}>} */
export const RUN_LOSSES = looksOf(PARTS.run.filter((part) => part.family !== 'work'));

/** @type {Record<keyof Schema.ServingResult_Breakdown, Look>} */
export const SERVICE_PARTS = looksOf(PARTS.service);

/**
 * Why nodes stand empty matters here, so each part has a colour of its own.
 * @type {Record<string, string | undefined>}
 */
const FLEET_COLOURS = {
  slowed: 'sky',
  preempted: 'orange',
  recovery: 'alarm',
  idle: 'line',
  stranded: 'yellow',
  broken: 'ink',
  maintenance: 'grey',
};

/** @type {Record<keyof Schema.FleetBreakdown, Look>} */
export const FLEET_PARTS = looksOf(PARTS.fleet, FLEET_COLOURS);

/**
 * @template {string} Key
 * @template {Look} Value
 * @param {Record<Key, Value>} looks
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
  return FAMILIES.map(({ label, colour }) => ({
    label,
    colour,
    value: sum(parts.filter((part) => part.colour === colour).map((part) => part.value)),
  }));
}
