// Tells what a dropped file is. The program's own readers have the last word.
import { stringify } from 'yaml';
import { problemOf } from '../engine/error.js';
import { parsed } from './edit.js';
import { ROLES } from './roles.js';
import { normalName } from './schema.js';

/** @import {Ask} from '../engine/simulator.js' */
/** @import {Files} from '../work/work.js' */
/** @import {Keys} from './schema.js' */
/** @typedef {[heading: string, items: string[]][]} Remarks */

const MOST_SCENARIO_BYTES = 4 * 2 ** 20;

/** @param {unknown} resolved A scenario as results hold it. */
export function yamlOf(resolved) {
  return stringify(resolved, { lineWidth: 0 });
}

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
 * @param {string} name
 * @param {Files} files It and those that came with it.
 * @param {{keys: Keys, ask: Ask}} program
 */
export async function scenarioIn(name, files, { keys, ask }) {
  const data = files.get(name) ?? new Uint8Array();
  const text = new TextDecoder().decode(data);
  // The program reads other encodings than UTF-8.
  if (/[\0\uFFFD]/.test(text)) {
    const { code, out } = await ask(['check', `./${name}`, '--json'], files);
    return code === 0 ? yamlOf(JSON.parse(out)) : undefined;
  }
  const saved = scenarioOfResult(text);
  if (saved) return yamlOf(saved);
  const names = /\b(cluster|job|serving|jobs|job_trace|extends)['"]?\s*:/i;
  if (data.length > MOST_SCENARIO_BYTES || !names.test(text)) return undefined;
  const top = parsed(text);
  if (top === undefined) return /^(cluster|job|serving|jobs):/im.test(text) ? text : undefined;
  const written = Object.keys(Object(top)).map(normalName);
  const known = written.filter((key) => keys.at([key]));
  const isAbout = known.some((key) => !['name', 'description', 'seed'].includes(key));
  return isAbout && 2 * known.length >= written.length ? text : undefined;
}

/**
 * Without its folder, a file's name could be taken for a preset's.
 * @param {string} name
 */
export function pathOf(name) {
  return /^\w[\w.-]*\.\w+$/.test(name) ? name : `./${name}`;
}

/**
 * The role whose reader takes the file, or else why each refuses it.
 * @param {string} name
 * @param {Uint8Array<ArrayBuffer>} data
 * @param {Ask} ask
 */
export async function roleOf(name, data, ask) {
  /** @type {Remarks} */
  const refusals = [];
  for (const role of ROLES) {
    const { code, errors } = await ask(
      role.probe(JSON.stringify(pathOf(name))),
      new Map([[name, data]]),
    );
    if (code === 0) return { role, refusals: [] };
    refusals.push([`As ${role.name}`, [problemOf(errors).message.replace(/^--set: /, '')]]);
  }
  return { refusals };
}

/**
 * The scenario that `import` makes of the files, if any, and what it has to say.
 * @param {Files} files
 * @param {Ask} ask
 * @returns {Promise<{scenario?: string, remarks: Remarks}>}
 */
export async function launchSettingsIn(files, ask) {
  const { code, out, errors } = await ask(
    ['import', ...[...files.keys()].map(pathOf), '--json'],
    files,
  );
  if (code !== 0) return { remarks: [['As launch settings', [problemOf(errors).message]]] };
  /** @type {Record<string, string[]> & {scenario: string}} */
  const result = JSON.parse(out);
  return {
    scenario: result.scenario,
    remarks: [
      ['Still to fill in', result.to_fill_in],
      ['Assumed, so please check', result.assumed],
      ['Not resolved', result.unresolved],
      ['These change performance, but are not modelled', result.not_modelled],
      ['Not recognised, and left out', result.unrecognised],
    ],
  };
}
