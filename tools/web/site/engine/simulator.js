// The page's side of a worker. It runs one command at a time, and a new one ends the one before.

/** @import {Outcome, Request} from './program.js' */

/**
 * A file of this build of the site, and never a browser's copy from an earlier one.
 * @param {string} name
 */
function siteFile(name) {
  return `${name}?build=${document.documentElement.dataset.build}`;
}

async function compileProgram() {
  const response = await fetch(siteFile('goodputsim.wasm'));
  if (!response.ok) throw new Error(`the server answered ${response.status} for goodputsim.wasm`);
  // Compiling from the stream would need a server that knows the file's type.
  return WebAssembly.compile(await response.arrayBuffer());
}

export class Simulator {
  /** @type {Worker | undefined} */
  #worker;
  /** @type {((outcome: Outcome | undefined) => void) | undefined} Set while a command runs. */
  #finish;
  #compiled;
  #script;

  /**
   * @param {WebAssembly.Module} compiled
   * @param {string} script The address of the worker's.
   */
  constructor(compiled, script) {
    this.#compiled = compiled;
    this.#script = script;
  }

  /**
   * Gives undefined if it was stopped.
   * @param {Request} request
   * @param {(activity: string, fraction: number) => void} [onProgress]
   * @returns {Promise<Outcome | undefined>}
   */
  run(request, onProgress) {
    this.stop();
    const worker = (this.#worker ??= new Worker(this.#script));
    return new Promise((resolve, reject) => {
      this.#finish = resolve;
      worker.onerror = (event) => {
        reject(new Error(`The simulator's thread failed. ${event.message ?? ''}`));
        this.stop();
      };
      worker.onmessage = ({ data }) => {
        if (!data.outcome) return onProgress?.(data.activity, data.fraction);
        resolve(data.outcome);
        // Only the end of its thread gives a full memory back at once.
        if (data.outcome.tooLarge) this.stop();
        this.#finish = undefined;
      };
      worker.postMessage({ compiled: this.#compiled, request });
    });
  }

  stop() {
    if (!this.#finish || !this.#worker) return;
    this.#worker.onmessage = null;
    this.#worker.terminate();
    this.#finish(undefined);
    this.#worker = this.#finish = undefined;
  }
}

/** Fetches the program and the worker's script once, so that the site goes on without a network. */
export async function loadSimulator() {
  const [compiled, script] = await Promise.all([
    compileProgram(),
    fetch(siteFile('worker.js')).then((response) => response.text()),
  ]);
  const address = URL.createObjectURL(new Blob([script], { type: 'text/javascript' }));
  const make = () => new Simulator(compiled, address);
  const spare = make();
  /** @type {Promise<unknown>} */
  let queue = Promise.resolve();
  /** @type {Ask} */
  const ask = (words, files = new Map()) => {
    const answer = queue.then(() => spare.run({ words, files }));
    queue = answer.catch(() => {});
    return /** @type {Promise<Outcome>} */ (answer);
  };
  return { simulator: make(), ask };
}

/**
 * For short commands, such as `show`. They wait their turn in a second worker, and are not stopped.
 * @typedef {(words: string[], files?: Request['files']) => Promise<Outcome>} Ask
 */
