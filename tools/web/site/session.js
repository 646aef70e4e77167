// The work at hand and its result. A change is saved and simulated, and listeners hear of each step.
import { problemOf } from './engine/error.js';
import { parsed } from './scenario/edit.js';
import { newId, saveWork } from './work/store.js';
import { inputsOf, SCENARIO_FILE, wordsOf, workOf } from './work/work.js';

/** @import {Work} from './work/work.js' */
/**
 * @typedef {{work: Work, json: string, data: any, report: string, seconds: number}} Result
 * @typedef {object} Listener
 * @property {(work: Work, isNew: boolean) => void} changed
 * @property {() => void} resolved
 * @property {(activity: string, fraction: number) => void} progress
 * @property {(result: Result) => void} done
 * @property {(problem: import('./engine/error.js').Problem) => void} failed
 * @property {(work: Work) => void} tooLarge
 * @property {() => void} stopped
 * @property {(error: unknown) => void} notSaved
 */

const TYPING_PAUSE_MS = 300;

export class Session {
  work = workOf('');
  /** @type {any} The scenario with its defaults, from the last time that it could be read. */
  resolved;
  /** @type {Result | undefined} Only while it is that of `work`. */
  result;
  #id = '';
  #isOwn = false;
  /** @type {ReturnType<typeof setTimeout> | undefined} */
  #pause;
  #simulator;
  #listener;

  /**
   * @param {import('./engine/simulator.js').Simulator} simulator
   * @param {Listener} listener
   */
  constructor(simulator, listener) {
    this.#simulator = simulator;
    this.#listener = listener;
  }

  /**
   * Other work, in a record of its own.
   * @param {Work} work
   * @param {{id?: string, isOwn?: boolean}} [record] `isOwn`: it could not be had again.
   */
  open(work, { id = newId(), isOwn = false } = {}) {
    this.#id = id;
    this.#isOwn = isOwn;
    this.resolved = parsed(work.scenario);
    this.#take(work, true, 0);
    return id;
  }

  /**
   * @param {Partial<Work>} change
   * @param {boolean} [isTyping] Then more is likely to come.
   */
  change(change, isTyping = false) {
    this.#isOwn = true;
    this.#take({ ...this.work, ...change }, false, isTyping ? TYPING_PAUSE_MS : 0);
  }

  stop() {
    this.#halt();
    this.#listener.stopped();
  }

  #halt() {
    clearTimeout(this.#pause);
    this.#simulator.stop();
  }

  /** @type {(work: Work, isNew: boolean, pauseMs: number) => void} */
  #take(work, isNew, pauseMs) {
    this.#halt();
    this.work = work;
    this.result = undefined;
    const name = /** @type {any} */ (parsed(work.scenario))?.name;
    const about = { title: String(name ?? 'A scenario'), isOwn: this.#isOwn };
    saveWork(this.#id, work, about).catch(this.#listener.notSaved);
    this.#listener.changed(work, isNew);
    const report = (/** @type {Error} */ { message }) => this.#listener.failed({ message });
    this.#pause = setTimeout(() => this.#simulate(work).catch(report), pauseMs);
  }

  /** @param {unknown} scenario */
  #resolve(scenario) {
    this.resolved = scenario;
    this.#listener.resolved();
  }

  /** @param {Work} work */
  async #simulate(work) {
    const files = inputsOf(work);
    const run = (/** @type {string[]} */ words) =>
      this.#simulator.run({ words: [...words, '--json'], files }, this.#listener.progress);
    // The result of `run` holds the resolved scenario. Those of the studies do not.
    if (work.command !== 'run') {
      const checked = await run(['check', SCENARIO_FILE]);
      if (!checked) return;
      if (checked.code === 0) this.#resolve(JSON.parse(checked.out));
    }
    const outcome = await run(wordsOf(work));
    if (!outcome) return;
    if (outcome.tooLarge) return this.#listener.tooLarge(work);
    if (outcome.code !== 0) return this.#listener.failed(problemOf(outcome.errors));
    // With a flag such as --help, the program prints something else.
    if (!outcome.report || outcome.out[0] !== '{')
      return this.#listener.failed({ message: outcome.out });
    const { out: json, report, seconds } = outcome;
    this.result = { work, json, data: JSON.parse(json), report, seconds };
    if (work.command === 'run') this.#resolve(this.result.data.scenario);
    this.#listener.done(this.result);
  }
}
