// Reads the program's error, as in "scenario.yaml:14: job.parallelism: tensor 8 x ...".
import { SCENARIO_FILE } from '../work/work.js';

/** @typedef {{message: string, line?: number, key?: string}} Problem */

/**
 * Warnings may come before it. Their further lines are indented.
 * @param {string} errors
 * @returns {Problem}
 */
export function problemOf(errors) {
  const message = errors.replace(/^warning: .*\n( .*\n)*/gm, '').trim();
  const [, file, line, key] = /^([^:\n]+):(\d+): (?:([\w.[\]]+): )?/m.exec(message) ?? [];
  return file === SCENARIO_FILE ? { message, line: Number(line), key } : { message };
}
