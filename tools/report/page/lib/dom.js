// Builds elements. Strings become text nodes, so users' names never become markup.

/** @typedef {Node | string | false | null | undefined} Child */

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Record<string, string | number | undefined>} [attributes]
 * @param {(Child | Child[])[]} children
 */
export function h(tag, attributes = {}, ...children) {
  const element = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) {
    if (value !== undefined) element.setAttribute(name, String(value));
  }
  fill(element, ...children);
  return element;
}

/**
 * Replaces an element's children.
 * @param {Element} element
 * @param {(Child | Child[])[]} children
 */
export function fill(element, ...children) {
  element.replaceChildren();
  for (const child of children.flat()) if (child) element.append(child);
}

/**
 * A figure of the result. It keeps its exact value, and its path in the output of `--json`.
 * @param {string} path
 * @param {number} value
 * @param {(value: number) => string} format
 */
export function figure(path, value, format) {
  return h('data', { 'data-path': path, value }, format(value));
}

/**
 * The figures within a part of the result, by paths such as "wait_s.p99".
 * @param {object} part
 * @param {string} at Its own path.
 * @returns {(path: string, format: (value: number) => string) => HTMLElement}
 */
export function figuresAt(part, at) {
  const inside = (/** @type {unknown} */ node, /** @type {string} */ key) => Object(node)[key];
  return (path, format) =>
    figure(`${at}.${path}`, Number(path.split('.').reduce(inside, part)), format);
}

/**
 * A section of a page. Its `name` is its link in the masthead.
 * @param {{name: string, title: string, lead?: Child | Child[]}} heading
 * @param {(Child | Child[])[]} children
 */
export function card({ name, title, lead }, ...children) {
  return h(
    'section',
    { class: 'card', id: name.toLowerCase().replaceAll(' ', '-'), 'data-name': name },
    h('header', {}, h('h2', {}, title), lead && h('p', { class: 'muted' }, lead)),
    ...children,
  );
}

/**
 * Side by side where there is room.
 * @param {Child[]} cards
 */
export function pair(...cards) {
  return cards.some(Boolean) && h('div', { class: 'pair' }, cards);
}

/**
 * The sentence that a page leads with.
 * @param {(Child | Child[])[]} children
 */
export function verdict(...children) {
  return h('p', { class: 'verdict' }, ...children);
}

/** @param {Child[]} children */
export function note(...children) {
  return h('p', { class: 'note' }, children);
}

/**
 * @param {string} label
 * @param {Child} value
 * @param {Child[]} detail
 */
export function tile(label, value, ...detail) {
  return h(
    'div',
    { class: 'tile' },
    h('dt', {}, label),
    h('dd', { class: 'value' }, value),
    h('dd', { class: 'note' }, detail),
  );
}

/** @param {(Child | Child[])[]} children */
export function tiles(...children) {
  return h('dl', { class: 'tiles' }, ...children);
}

/**
 * @param {string} summary
 * @param {Child[]} children
 */
export function folded(summary, ...children) {
  return h('details', {}, h('summary', {}, summary), children);
}
