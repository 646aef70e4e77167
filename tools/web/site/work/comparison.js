// Work that has `compare` say why two results differ.
import { pathOf, yamlOf } from '../scenario/recognise.js';
import { freeName } from './work.js';

/** @import {Work} from './work.js' */

/**
 * Each design is the scenario that its result holds, with its flags applied and its model written
 * out. Throws if the two need different files that cannot be told apart.
 * @param {{work: Work, json: string}} pinned
 * @param {{work: Work, json: string}} current
 * @returns {Work}
 */
export function comparisonOf(pinned, current) {
  const { work } = current;
  const files = new Map(work.files);
  const baseline = JSON.parse(pinned.json).scenario;
  let text = JSON.stringify(baseline);
  for (const [name, data] of pinned.work.files) {
    const free = freeName(files, name, data);
    if (free !== name && baseline.job?.chakra)
      throw new Error(
        `The two results have different files named ${name}. Rename one set of them.`,
      );
    files.set(free, data);
    if (free !== name)
      text = text.replaceAll(JSON.stringify(name), () => JSON.stringify(pathOf(free)));
  }
  const hasFlags = Boolean(work.flags[work.command]?.length);
  return {
    ...work,
    scenario: hasFlags ? yamlOf(JSON.parse(current.json).scenario) : work.scenario,
    baseline: yamlOf(JSON.parse(text)),
    files,
    command: 'compare',
    flags: { compare: [] },
  };
}
