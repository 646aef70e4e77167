// The pieces that the site's forms share.
import { h } from '../../../report/page/lib/dom.js';

/**
 * @param {string} label
 * @param {import('../../../report/page/lib/dom.js').Child[]} control
 */
export function labelled(label, ...control) {
  return h('label', { class: 'field' }, h('span', {}, label), control);
}

/**
 * For keys and quantities, which a browser must not correct.
 * @param {string} value
 * @param {Record<string, string | undefined>} attributes
 */
export function textBox(value, attributes) {
  const plain = { type: 'text', autocomplete: 'off', autocapitalize: 'off', spellcheck: 'false' };
  return h('input', { ...plain, value, ...attributes });
}
