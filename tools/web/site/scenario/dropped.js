// Makes work of the files that a user drops, and accounts for each.
import { bytes } from '../../../report/page/lib/format.js';
import { freeName, MOST_FILE_BYTES, workOf } from '../work/work.js';
import { edited, parsed } from './edit.js';
import { launchSettingsIn, pathOf, roleOf, scenarioIn } from './recognise.js';
import { ROLES } from './roles.js';

/** @import {Remarks} from './recognise.js' */
/** @import {Files, Work} from '../work/work.js' */

/**
 * @typedef {object} Context
 * @property {Work} work
 * @property {any} resolved
 * @property {import('./schema.js').Keys} keys
 * @property {import('../engine/simulator.js').Ask} ask
 * @property {(text: string) => string} ownText Marks an example as changed.
 * @typedef {object} Reading
 * @property {Work} work
 * @property {string[]} said What was made of each file.
 * @property {Remarks} remarks
 * @property {Files} unused Those that the work does not hold.
 */

/**
 * Finds a file's name in a scenario, with any folders before it.
 * @param {string} name
 */
function mentions(name) {
  const literal = name.replace(/[^\w ]/g, (mark) => `\\u{${mark.codePointAt(0)?.toString(16)}}`);
  return new RegExp(`(?<=[\\s'"[{,])([\\w.~/-]*/)?${literal}(?=$|[\\s'"\\]},])`, 'gu');
}

/** @type {(scenario: string, name: string) => boolean} */
function names(scenario, name) {
  return mentions(name).test(scenario.replace(/(^|\s)#.*/g, ''));
}

/**
 * A tab has no folders, so the scenario must name the files without them.
 * @param {Work} work
 * @param {Files} files
 * @returns {Work}
 */
function withBeside(work, files) {
  let { scenario } = work;
  for (const name of files.keys())
    scenario = scenario.replace(mentions(name), (all, folder) => (folder ? pathOf(name) : all));
  return { ...work, scenario, files: new Map([...work.files, ...files]) };
}

/**
 * Of several scenarios, the one that no other extends.
 * @param {Context} context
 * @param {Files} given
 * @returns {Promise<Reading | undefined>}
 */
async function readScenario(context, given) {
  /** @type {[name: string, text: string][]} */
  const found = [];
  for (const name of given.keys()) {
    const text = await scenarioIn(name, given, context);
    if (text !== undefined) found.push([name, text]);
  }
  if (found.length === 0) return undefined;
  const [name, text] =
    found.find(([one]) => !found.some(([, other]) => names(other, one))) ?? found[0];
  const others = new Map([...given].filter(([other]) => other !== name));
  const beside = others.size > 0 ? `, with ${[...others.keys()].join(', ')} for it to name` : '';
  const work = withBeside(workOf(text), others);
  return { work, said: [`Opened ${name}${beside}.`], remarks: [], unused: new Map() };
}

/**
 * @param {Context} context
 * @param {Files} given
 * @returns {Promise<Reading>}
 */
async function readParts({ work, resolved, keys, ask, ownText }, given) {
  const said = [];
  /** @type {Remarks} */
  let remarks = [];
  /** @type {Files} */
  const unused = new Map();
  const parts = [];
  for (const [name, data] of given) {
    const { role, refusals } = await roleOf(name, data, ask);
    if (role) parts.push({ role, name, data });
    else unused.set(name, data);
    remarks = remarks.length > 0 ? remarks : refusals;
  }

  // Only the first file that is read may start another scenario.
  let isBegun = false;
  if (unused.size > 0) {
    const { scenario, remarks: notes } = await launchSettingsIn(unused, ask);
    const list = [...unused.keys()].join(', ');
    isBegun = scenario !== undefined;
    said.push(
      isBegun
        ? `Read ${list} as launch settings.`
        : `${list} could not be read as any kind of file that the site knows.`,
    );
    remarks = isBegun ? notes : [...remarks, ...notes];
    if (scenario !== undefined) {
      // A script may hold secrets, which a link would pass on. So it is not kept.
      [work, resolved] = [workOf(scenario), parsed(scenario)];
      unused.clear();
    }
  }

  parts.sort((one, other) => ROLES.indexOf(one.role) - ROLES.indexOf(other.role));
  const filled = new Set();
  for (const { role, name: wanted, data } of parts) {
    const place = () => {
      const written = parsed(work.scenario);
      const name = freeName(work.files, wanted, data);
      const edits = written !== undefined && role.place({ written, resolved, keys }, pathOf(name));
      if (!edits || filled.has(role)) return false;
      const scenario = ownText(edited(work.scenario, keys, edits));
      work = { ...work, scenario, files: new Map(work.files).set(name, data) };
      return filled.add(role);
    };
    if (place()) {
      said.push(`Read ${wanted} as ${role.name}.`);
    } else if (isBegun) {
      unused.set(wanted, data);
      said.push(`${wanted} is ${role.name}, for which this scenario has no place left.`);
    } else {
      work = workOf((await ask(['show', role.example])).out);
      resolved = parsed(work.scenario);
      place();
      said.push(
        `Read ${wanted} as ${role.name}, in the example ${role.example}. Set the cluster and the rest to suit it.`,
      );
    }
    isBegun = true;
  }
  return { work, said, remarks, unused };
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
  const { work } = context;
  const isAwaited = (/** @type {string} */ name) =>
    !work.files.has(name) && names(work.scenario, name);
  if ([...given.keys()].every(isAwaited)) {
    const said = [`Added ${[...given.keys()].join(', ')}, which the scenario names.`];
    return { work: withBeside(work, given), said, remarks: [], unused: new Map() };
  }
  return (await readScenario(context, given)) ?? readParts(context, given);
}
