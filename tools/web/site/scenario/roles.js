// What a dropped file can be to a scenario, and where it goes.
import { writtenAt } from './edit.js';
import { kindOf, KINDS } from './kinds.js';

/** @import {Edit} from '../../../report/page/lib/host.js' */

/**
 * @typedef {object} Target
 * @property {any} written The scenario's own text, parsed.
 * @property {any} resolved With what it inherits.
 * @property {import('./schema.js').Keys} keys
 * @typedef {object} Role
 * @property {string} name
 * @property {(file: string) => string[]} probe A command that succeeds if the file is one.
 * @property {string} example Takes the place of a scenario that has no place for the file.
 * @property {(target: Target, file: string) => Edit[] | false} place
 */

/**
 * Puts `value` in place of all that a section holds. With `extends`, a map would only add to it.
 * @param {Target} target
 * @param {string[]} path
 * @param {Record<string, unknown>} value
 * @returns {Edit[]}
 */
function replacing({ written, resolved, keys }, path, value) {
  const inherits = path.some((_, depth) => {
    const above = writtenAt(written, keys, path.slice(0, depth));
    return typeof above === 'string' || writtenAt(above, keys, ['extends']);
  });
  const old = inherits ? Object.keys(Object(writtenAt(resolved, keys, path))) : [];
  const rivals = Object.keys(value).flatMap((key) => keys.at([...path, key])?.['x-alternatives']);
  const unset = old.filter((key) => !rivals.includes(key)).map((key) => [key, null]);
  return [{ path, value: { ...Object.fromEntries(unset), ...value } }];
}

/** @param {string[]} settings */
function setting(...settings) {
  return settings.flatMap((one) => ['--set', one]);
}

// So that no file is refused for the size of its cluster.
const LARGE = 'cluster.nodes=16384';

/** @type {Role[]} Those that decide the kind of scenario come first. */
export const ROLES = [
  {
    name: 'a trace of requests',
    probe: (file) => ['check', 'lesson-queue', ...setting(`serving.load.trace=${file}`)],
    example: 'serve-llama3-70b',
    place: (target, trace) =>
      kindOf(target.resolved) === KINDS.serving &&
      replacing(target, ['serving', 'load'], { trace }),
  },
  {
    name: 'a trace of jobs',
    probe: (file) => ['check', 'shared-backfill', ...setting(LARGE, `job_trace=${file}`)],
    example: 'shared-backfill',
    place: (target, file) =>
      kindOf(target.resolved) === KINDS.sharing && [
        ...replacing(target, ['job_trace'], { file }),
        {
          path: ['jobs'],
          value: writtenAt(target.written, target.keys, ['extends']) ? null : undefined,
        },
      ],
  },
  {
    name: 'a trace of failures',
    // `check` does not read one.
    probe: (file) => [
      ...['run', 'lesson-young-daly', '--replications', '1'],
      ...setting(LARGE, 'job.steps=1', `failures={trace: ${file}}`),
    ],
    example: 'gpt3-175b-1k',
    place(target, trace) {
      const { tokens, steps, duration } = target.resolved?.job ?? {};
      const isLong =
        kindOf(target.resolved) === KINDS.sharing || Boolean(tokens ?? steps ?? duration);
      const incidents = writtenAt(target.written, target.keys, ['failures', 'incidents']);
      return isLong && replacing(target, ['failures'], { trace, incidents });
    },
  },
  {
    name: 'a model',
    probe: (file) => ['show', 'llama3-8b-one-node', ...setting(`job.model=${file}`)],
    example: 'llama3-70b-fsdp',
    place({ resolved }, value) {
      const section = ['job', 'serving'].find((name) => resolved?.[name]?.model);
      return section !== undefined && [{ path: [section, 'model'], value }];
    },
  },
];
