// Runs the program once, as a shell would, in a folder of its own. Each run has a fresh instance,
// so nothing that one leaves behind reaches the next.
import createProgram from 'goodputsim';
import { REPORT_FILE } from '../work/work.js';

/**
 * @typedef {{words: string[], files: import('../work/work.js').Files}} Request
 * @typedef {object} Outcome
 * @property {number} code The exit code.
 * @property {string} out
 * @property {string} errors Standard error, without the name of the folder.
 * @property {string} report
 * @property {boolean} tooLarge For a tab. Natively it may well run.
 * @property {number} seconds
 */

const FOLDER = '/goodputsim-work';

/**
 * @param {WebAssembly.Module} compiled
 * @param {Request} request
 * @param {(activity: string, fraction: number) => void} onProgress
 * @returns {Promise<Outcome>}
 */
export async function runProgram(compiled, { words, files }, onProgress) {
  const start = performance.now();
  /** @type {string[]} */
  const out = [];
  /** @type {string[]} */
  const errors = [];
  let code = 1;
  let report = '';
  let tooLarge = false;
  try {
    const { callMain, FS } = await createProgram({
      instantiateWasm: (imports, take) => take(new WebAssembly.Instance(compiled, imports)),
      stdin: () => null,
      print: (line) => out.push(line),
      printErr: (line) => errors.push(line),
      onProgress,
    });
    FS.mkdir(FOLDER);
    FS.chdir(FOLDER);
    for (const [name, bytes] of files) FS.writeFile(name, bytes);
    code = callMain([...words]);
    if (FS.analyzePath(REPORT_FILE).exists)
      report = new TextDecoder().decode(FS.readFile(REPORT_FILE));
  } catch (error) {
    // The browser's own limits on memory and on the depth of calls: Firefox has an InternalError.
    tooLarge = error instanceof Error && ['RangeError', 'InternalError'].includes(error.name);
    errors.push(`The simulator ended early: ${error}.`);
  }
  // The loader makes paths absolute. Without the folder, a result runs again beside its files.
  const text = (/** @type {string[]} */ lines) => lines.map((line) => `${line}\n`).join('');
  const relative = (/** @type {string} */ all) => all.replaceAll(`${FOLDER}/`, '');
  return {
    code,
    out: relative(text(out)),
    errors: relative(text(errors)),
    report: relative(report),
    tooLarge: tooLarge || (code === 1 && /^goodputsim: out of memory/m.test(text(errors))),
    seconds: (performance.now() - start) / 1000,
  };
}
