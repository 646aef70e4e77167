// All that a result depends on: a scenario, the files that it names, and a command with its flags.
import { join } from 'shlex';

export const COMMANDS = /** @type {const} */ ([
  'run',
  'replay',
  'sweep',
  'plan',
  'compare',
  'collective',
]);

/**
 * @typedef {(typeof COMMANDS)[number]} Command
 * @typedef {Map<string, Uint8Array<ArrayBuffer>>} Files By name.
 * @typedef {object} Work
 * @property {string} scenario As YAML.
 * @property {Files} files
 * @property {Command} command
 * @property {Partial<Record<Command, string[]>>} flags As on the command line.
 * @property {string} [baseline] A second scenario, with which `compare` starts.
 * @property {string} [lesson] The name of the lesson that it began as.
 */

export const SCENARIO_FILE = 'scenario.yaml';
export const BASELINE_FILE = 'pinned.yaml';
export const REPORT_FILE = 'report.html';

export const MOST_FILE_BYTES = 100e6;

/**
 * @param {string} scenario
 * @returns {Work}
 */
export function workOf(scenario) {
  return { scenario, files: new Map(), command: 'run', flags: {} };
}

/** @param {Work} work */
function hasBaseline(work) {
  return work.command === 'compare' && work.baseline !== undefined;
}

/**
 * The arguments of the program.
 * @param {Work} work
 */
export function wordsOf(work) {
  const designs = hasBaseline(work) ? [BASELINE_FILE, SCENARIO_FILE] : [SCENARIO_FILE];
  return [work.command, ...designs, ...(work.flags[work.command] ?? []), '--report', REPORT_FILE];
}

/**
 * What the folder holds in which those arguments are run.
 * @param {Work} work
 * @returns {Files}
 */
export function inputsOf(work) {
  const encoded = (/** @type {string} */ text) => new TextEncoder().encode(text);
  const inputs = new Map(work.files).set(SCENARIO_FILE, encoded(work.scenario));
  return hasBaseline(work) ? inputs.set(BASELINE_FILE, encoded(work.baseline ?? '')) : inputs;
}

/**
 * The same work for a shell.
 * @param {Work} work
 */
export function nativeCommand(work) {
  return join(['goodputsim', ...wordsOf(work)]);
}

/** @param {string} name */
export function isPlainName(name) {
  return !/^\.{0,2}$|[/\0]/.test(name) && name.length <= 200;
}

/**
 * `wanted`, or "config-2.json" if another file has that name. A pinned result may need the other.
 * @param {Files} files
 * @param {string} wanted
 * @param {Uint8Array} bytes
 */
export function freeName(files, wanted, bytes) {
  const isFree = (/** @type {string} */ name) => {
    const held = files.get(name);
    if (!held) return ![SCENARIO_FILE, BASELINE_FILE, REPORT_FILE].includes(name);
    return held.length === bytes.length && held.every((byte, i) => byte === bytes[i]);
  };
  // The program would take a leading dash for a flag.
  const first = wanted.replace(/^-/, '_').slice(-190);
  let name = first;
  for (let copy = 2; !isFree(name); copy++) name = first.replace(/(\.[^.]*)?$/, `-${copy}$1`);
  return name;
}

/**
 * The keys that the command's flags decide, whatever the scenario says.
 * @param {Work} work
 */
export function keysOfFlags({ command, flags }) {
  const words = (flags[command] ?? []).flatMap(
    (word) => /^(--\w+)=(.*)/.exec(word)?.slice(1) ?? word,
  );
  return words.flatMap((flag, i) => {
    const given = words[i + 1] ?? '';
    const [key, value] = given.split('=');
    if (flag === '--seed') return { key: 'seed', says: `${given}, by a flag` };
    if (flag === '--set') return { key, says: `${value}, by a flag` };
    return flag === '--vary' ? { key, says: 'varied' } : [];
  });
}
