// What can be written at a place in a scenario's text, which is rarely valid YAML just then.

/** @import {Keys} from './schema.js' */

const QUOTED_OR_COMMENT = /(?<=^|[\s[{,])("(?:[^"\\\n]|\\.)*"|'[^'\n]*'|#.*)/gm;

/**
 * The keys around the end of `before`, and the key whose value is being written there, if any.
 * @param {string} before All of the text up to the cursor.
 * @returns {{path: string[], key?: string}}
 */
export function placeAtEnd(before) {
  /** @type {{indent: number, name: string}[]} */
  const blocks = [];
  /** @type {{outer?: string, isList: boolean}[]} */
  const brackets = [];
  /** @type {string | undefined} */
  let key;
  let indent = 0;
  const lines = before
    .replace(QUOTED_OR_COMMENT, (text) => (text[0] === '#' ? '' : 'x'))
    .split('\n');
  lines.forEach((line, number) => {
    if (line.trim() === '' && number < lines.length - 1) return;
    if (brackets.length === 0) {
      if (key !== undefined) blocks.push({ indent, name: key });
      key = undefined;
      indent = line.length - line.replace(/^( |- )*/, '').length;
      while (blocks.length > 0 && blocks[blocks.length - 1].indent >= indent) blocks.pop();
    }
    for (const [token, name] of line.matchAll(/([A-Za-z_][\w -]*):(?=\s|$)|[{}[\],]/g)) {
      if (name) {
        key ??= name;
      } else if ('{['.includes(token)) {
        brackets.push({ outer: key, isList: token === '[' });
        key = undefined;
      } else if (brackets.length > 0) {
        key = token === ',' ? undefined : brackets.pop()?.outer;
      }
    }
  });
  const path = [...blocks.map(({ name }) => name), ...brackets.flatMap(({ outer }) => outer ?? [])];
  return key === undefined && brackets.at(-1)?.isList ? { key: path.pop(), path } : { path, key };
}

/**
 * @param {Keys} keys
 * @returns {import('@codemirror/autocomplete').CompletionSource}
 */
export function completionFrom(keys) {
  return (context) => {
    const word = context.matchBefore(/[\w.-]*/);
    const before = context.state.sliceDoc(0, word?.from);
    const opens = /(: |[{,] ?)$/.test(before);
    if (!word || /(^|\s)#.*$/.test(before) || !(word.text || opens || context.explicit))
      return null;
    const { path, key } = placeAtEnd(before);
    const isFollowed = context.state.sliceDoc(context.pos, context.pos + 1) === ':';
    const options =
      key === undefined
        ? [...keys.within(path)].map(([label, { description }]) => ({
            label,
            apply: isFollowed ? label : `${label}: `,
            info: description,
          }))
        : keys.words([...path, key]).map((label) => ({ label }));
    return { from: word.from, options, validFor: /^[\w.-]*$/ };
  };
}
