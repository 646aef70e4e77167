// Reads and changes single keys of a scenario's YAML, and keeps its comments and its order.
import { isAlias, isCollection, isMap, isScalar, parseDocument, YAMLMap } from 'yaml';
import { normalName } from './schema.js';

/** @import {Document, Node} from 'yaml' */
/** @import {Edit} from '../../../report/page/lib/host.js' */
/** @import {Keys, Path} from './schema.js' */

/**
 * @param {unknown} parent
 * @param {string | number} step
 */
function spelling(parent, step) {
  if (!isMap(parent)) return step;
  const pair = parent.items.find(({ key }) => normalName(key) === step);
  return pair ? pair.key : step;
}

/**
 * What the text itself says at `path`, without defaults or presets. Undefined if nothing.
 * @param {unknown} scenario The parsed text.
 * @param {Keys} keys
 * @param {Path} path
 * @returns {unknown}
 */
export function writtenAt(scenario, keys, path) {
  if (path.length === 0) return scenario;
  const above = path.slice(0, -1);
  const step = path[above.length];
  const parent = writtenAt(scenario, keys, above) ?? undefined;
  if (parent === undefined) return undefined;
  if (typeof parent !== 'object')
    return keys.at(above)?.['x-shorthand'] === step ? parent : undefined;
  return Object.entries(parent).find(([name]) => normalName(name) === String(step))?.[1];
}

/**
 * Undefined while the text is not valid YAML.
 * @param {string} text
 * @returns {unknown}
 */
export function parsed(text) {
  const document = parseDocument(text);
  try {
    return document.errors.length === 0 ? (document.toJS() ?? {}) : undefined;
  } catch {
    return undefined; // An alias without its anchor.
  }
}

/**
 * The collection at `path`, which is made if there is none, or only a preset's name.
 * @param {Document} document
 * @param {Keys} keys
 * @param {Path} path
 * @returns {YAMLMap | import('yaml').YAMLSeq}
 */
function collectionAt(document, keys, path) {
  if (path.length === 0) {
    if (!isMap(document.contents)) document.contents = new YAMLMap();
    return /** @type {YAMLMap} */ (document.contents);
  }
  const parent = collectionAt(document, keys, path.slice(0, -1));
  const step = spelling(parent, path[path.length - 1]);
  /** @type {unknown} */
  let node = parent.get(step, true);
  if (isCollection(node)) return node;
  if (isAlias(node)) node = document.createNode(node.toJS(document));
  if (!isCollection(node)) {
    const bare = isScalar(node) ? node.value : null;
    const members = bare === null ? {} : { [keys.keyOfBare(path, bare)]: bare };
    node = Object.assign(document.createNode(members, { flow: true }), {
      comment: isScalar(node) ? node.comment : undefined,
    });
  }
  parent.set(step, node);
  return /** @type {YAMLMap} */ (node);
}

/**
 * @param {Document} document
 * @param {Keys} keys
 * @param {Edit} edit
 */
function apply(document, keys, { path, value }) {
  if (value === undefined && writtenAt(document.toJS(), keys, path) === undefined) return;
  const above = path.slice(0, -1);
  const parent = collectionAt(document, keys, above);
  const step = spelling(parent, path[above.length]);
  if (value === undefined) {
    parent.delete(step);
    // An empty section can mean more than none: `failures: {}` names no source.
    if (parent.items.length === 0 && above.length > 0) apply(document, keys, { path: above });
    return;
  }
  if (typeof path[above.length] === 'string') {
    for (const other of keys.at(path)?.['x-alternatives'] ?? [])
      parent.delete(spelling(parent, other));
  }
  const old = /** @type {Node | undefined} */ (parent.get(step, true));
  const node = document.createNode(value, { flow: true });
  // An anchor stays, since its aliases follow the value.
  parent.set(step, Object.assign(node, { comment: old?.comment, anchor: old?.anchor }));
}

/**
 * Throws if the text is not valid YAML.
 * @param {string} text
 * @param {Keys} keys
 * @param {Edit[]} edits
 */
export function edited(text, keys, edits) {
  if (parsed(text) === undefined) {
    throw new Error('The scenario is not valid YAML, so nothing was changed. Correct it first.');
  }
  // Past 2^53, as a seed may be, a number would lose its last digits.
  const document = parseDocument(text, { intAsBigInt: true });
  for (const edit of edits) apply(document, keys, edit);
  return document.toString({ lineWidth: 0, flowCollectionPadding: false });
}

/**
 * What was typed in a control, as YAML would read it: "8" is a number, and "8 h" is text.
 * @param {string} text
 * @returns {unknown}
 */
export function typedValue(text) {
  const value = parsed(text);
  const isExact = typeof value !== 'number' || String(value) === text;
  return value !== undefined && isExact && !text.startsWith('#') ? value : text;
}

/**
 * An example's description would no longer be true, once a control or a file has changed it.
 * @param {string} text
 * @param {Keys} keys
 * @param {{name: string, description: string}[]} examples
 */
export function markedAsChanged(text, keys, examples) {
  const written = parsed(text);
  const [description, base] = ['description', 'extends'].map((key) =>
    writtenAt(written, keys, [key]),
  );
  const example = examples.find((one) =>
    description === undefined ? one.name === base : one.description === description,
  );
  if (!example) return text;
  return edited(text, keys, [
    { path: ['name'], value: 'My scenario' },
    { path: ['description'], value: `Changed from the example ${example.name}.` },
  ]);
}
