// Makes work of the files that a user drops. The program's own readers say what each one is.
import { stringify } from 'yaml';
import { bytes } from '../../../report/page/lib/format.js';
import { problemOf } from '../engine/error.js';
import { freeName, MOST_FILE_BYTES, workOf } from '../work/work.js';
import { edited, parsed } from './edit.js';
import { kindOf, KINDS } from './kinds.js';
import { normalName } from './schema.js';

/** @import {Ask} from '../engine/simulator.js' */
/** @import {Edit} from '../../../report/page/lib/host.js' */
/** @import {Files, Work} from '../work/work.js' */
/** @import {Keys} from './schema.js' */

/**
 * @typedef {{work: Work, resolved: any, keys: Keys, ask: Ask}} Context
 * @typedef {[heading: string, items: string[]][]} Remarks
 * @typedef {object} Reading
 * @property {Work} work
 * @property {string} said What was made of the files.
 * @property {Remarks} [remarks]
 * @property {boolean} [isUnknown] No reader took a file. The work has it, for the YAML to name.
 */

const MOST_SCENARIO_BYTES = 4 * 2 ** 20;

/**
 * What a file can be to a scenario. `probe` is a command that succeeds if the file is one, and
 * `example` takes the place of a scenario that has no `place` for it.
 * @type {{name: string, probe: (file: string) => string[], example: string, place: (scenario: any, file: string) => Edit[] | false}[]}
 */
const ROLES = [
  {
    name: 'a model',
    probe: (file) => ['show', 'llama3-8b-one-node', '--set', `job.model=${file}`],
    example: 'llama3-70b-fsdp',
    place(scenario, value) {
      const section = ['job', 'serving'].find((name) => scenario?.[name]?.model);
      return section !== undefined && [{ path: [section, 'model'], value }];
    },
  },
  {
    name: 'a trace of requests',
    probe: (file) => ['check', 'lesson-queue', '--set', `serving.load.trace=${file}`],
    example: 'serve-llama3-70b',
    // With `extends`, the keys of a generated load would stay.
    place: (scenario, trace) =>
      kindOf(scenario) === KINDS.serving && [{ path: ['serving', 'load'], value: { trace } }],
  },
  {
    name: 'a trace of jobs',
    probe: (file) => [
      'check',
      'shared-backfill',
      '--set',
      'cluster.nodes=16384',
      '--set',
      `job_trace=${file}`,
    ],
    example: 'shared-backfill',
    place: (scenario, value) =>
      kindOf(scenario) === KINDS.sharing && [{ path: ['job_trace'], value }, { path: ['jobs'] }],
  },
  {
    name: 'a trace of failures',
    probe: (file) => [
      'run',
      'lesson-young-daly',
      '--set',
      'cluster.nodes=16384',
      '--set',
      'job.steps=1',
      '--set',
      'replications=1',
      '--set',
      `failures={trace: ${file}}`,
    ],
    example: 'lesson-policies',
    place(scenario, trace) {
      const { tokens, steps, duration } = scenario?.job ?? {};
      const isLong = kindOf(scenario) === KINDS.sharing || Boolean(tokens ?? steps ?? duration);
      return isLong && [{ path: ['failures'], value: { trace } }];
    },
  },
];

/**
 * @param {string} text
 * @returns {object | undefined}
 */
function scenarioOfResult(text) {
  try {
    const { scenario } = JSON.parse(text);
    return scenario.cluster && scenario;
  } catch {
    return undefined;
  }
}

/**
 * The text of a scenario, also of one with errors, or of the one within a saved result.
 * @param {Uint8Array} data
 * @param {Keys} keys
 */
function scenarioIn(data, keys) {
  const text = new TextDecoder().decode(data);
  const saved = scenarioOfResult(text);
  if (saved) return stringify(saved, { lineWidth: 0 });
  const names = /\b(cluster|job|serving|jobs|job_trace|extends)['"]?\s*:/i;
  if (data.length > MOST_SCENARIO_BYTES || !names.test(text)) return undefined;
  const top = parsed(text);
  if (top === undefined) return /^(cluster|job|serving|jobs):/im.test(text) ? text : undefined;
  const written = Object.keys(Object(top)).map(normalName);
  const known = written.filter((name) => keys.at([name]));
  const isAbout = known.some((name) => !['name', 'description', 'seed'].includes(name));
  return isAbout && 2 * known.length >= written.length ? text : undefined;
}

/**
 * @param {Context} context
 * @param {Files} files
 * @returns {Promise<Reading | string>} Or why they are no launch settings.
 */
async function readLaunchSettings({ ask }, files) {
  const { code, out, errors } = await ask(['import', ...files.keys(), '--json'], files);
  if (code !== 0) return problemOf(errors).message;
  /** @type {Record<string, string[]> & {scenario: string}} */
  const result = JSON.parse(out);
  /** @type {Remarks} */
  const remarks = [
    ['Still to fill in', result.to_fill_in],
    ['Assumed, so please check', result.assumed],
    ['Not resolved', result.unresolved],
    ['These change performance, but are not modelled', result.not_modelled],
    ['Not recognised, and left out', result.unrecognised],
  ];
  const said = `Read ${[...files.keys()].join(' and ')} as launch settings.`;
  return { work: { ...workOf(result.scenario), files }, said, remarks };
}

/**
 * @param {Context} context Its work holds the file.
 * @param {string} name
 * @returns {Promise<Reading | Remarks>} Or why each reader refused it.
 */
async function readIntoScenario({ work, resolved, keys, ask }, name) {
  const alone = new Map([...work.files].filter(([other]) => other === name));
  // Without its folder, a file's name could be taken for a preset's.
  const path = /^\w[\w.-]*\.\w+$/.test(name) ? name : `./${name}`;
  /** @type {Remarks} */
  const refusals = [];
  for (const role of ROLES) {
    const { code, errors } = await ask(role.probe(JSON.stringify(path)), alone);
    if (code !== 0) {
      refusals.push([`As ${role.name}`, [problemOf(errors).message.replace(/^--set: /, '')]]);
      continue;
    }
    const said = `Read ${name} as ${role.name}`;
    const edits = parsed(work.scenario) !== undefined && role.place(resolved, path);
    if (edits)
      return { work: { ...work, scenario: edited(work.scenario, keys, edits) }, said: `${said}.` };
    const example = (await ask(['show', role.example])).out;
    const ownName = [
      { path: ['name'], value: name },
      { path: ['description'] },
      { path: ['question'] },
    ];
    const scenario = edited(example, keys, [
      ...ownName,
      ...(role.place(parsed(example), path) || []),
    ]);
    const hint = `, in the example ${role.example}. Set the cluster and the rest to suit it.`;
    return { work: { ...workOf(scenario), files: alone }, said: said + hint };
  }
  return refusals;
}

/**
 * Throws if the files are too large.
 * @param {Context} context
 * @param {File[]} dropped
 * @returns {Promise<Reading>}
 */
export async function readDropped(context, dropped) {
  const size = dropped.reduce((sum, file) => sum + file.size, 0);
  if (size > MOST_FILE_BYTES) {
    throw new Error(
      `${dropped.map((file) => file.name).join(', ')}: ${bytes(size)} is too large for a browser ` +
        `tab, which takes ${bytes(MOST_FILE_BYTES)}. Name the file in the scenario, download ` +
        'that, and run it natively: goodputsim run scenario.yaml',
    );
  }
  /** @type {Files} */
  const given = new Map();
  for (const file of dropped) given.set(file.name, new Uint8Array(await file.arrayBuffer()));

  for (const [name, data] of given) {
    const scenario = scenarioIn(data, context.keys);
    if (scenario === undefined) continue;
    given.delete(name);
    return { work: { ...workOf(scenario), files: given }, said: `Opened ${name}.` };
  }
  const together = given.size > 1 && (await readLaunchSettings(context, given));
  if (typeof together === 'object') return together;

  let { work, resolved } = context;
  /** @type {Reading[]} */
  const readings = [];
  for (const [wanted, data] of given) {
    const name = freeName(work.files, wanted, data);
    const isAwaited = !work.files.has(name) && work.scenario.includes(name);
    const before = work;
    work = { ...work, files: new Map(work.files).set(name, data) };
    /** @type {Reading | Remarks} */
    let reading = isAwaited
      ? { work, said: `Added ${name}, which the scenario names.` }
      : await readIntoScenario({ ...context, work, resolved }, name);
    if (Array.isArray(reading)) {
      const launch = await readLaunchSettings(context, new Map([[name, data]]));
      const said = `${name} could not be read as any kind of file that the site knows.`;
      reading =
        typeof launch === 'object'
          ? launch
          : {
              work,
              said,
              isUnknown: true,
              remarks: [...reading, ['As launch settings', [launch]]],
            };
    }
    readings.push(reading);
    work = reading.work;
    if (work.flags !== before.flags) resolved = parsed(work.scenario);
  }
  return {
    work,
    said: readings.map(({ said }) => said).join(' '),
    remarks: readings.flatMap(({ remarks }) => remarks ?? []),
    isUnknown: readings.every(({ isUnknown }) => isUnknown),
  };
}
