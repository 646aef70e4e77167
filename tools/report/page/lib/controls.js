// Native controls, which work from the keyboard and with screen readers.
import { h } from './dom.js';

/**
 * @param {string} label
 * @param {() => void} onPress
 * @param {Record<string, string>} [attributes]
 */
export function button(label, onPress, attributes = {}) {
  const element = h('button', { type: 'button', ...attributes }, label);
  element.addEventListener('click', onPress);
  return element;
}

/**
 * @param {string} label
 * @param {string[]} options
 * @param {number} chosen
 * @param {(index: number) => void} onChoose
 */
export function choice(label, options, chosen, onChoose) {
  const select = h(
    'select',
    { 'aria-label': label },
    options.map((text) => h('option', {}, text)),
  );
  select.selectedIndex = chosen;
  select.addEventListener('change', () => onChoose(select.selectedIndex));
  return h('label', {}, label, select);
}

/**
 * @param {string} label
 * @param {boolean} checked
 * @param {(checked: boolean) => void} onToggle
 */
export function checkbox(label, checked, onToggle) {
  const input = h('input', { type: 'checkbox' });
  input.checked = checked;
  input.addEventListener('change', () => onToggle(input.checked));
  return h('label', {}, input, label);
}

/**
 * A slider that stops at each of `values`.
 * @param {string} label
 * @param {string[]} values
 * @param {(index: number) => void} onSlide
 */
export function slider(label, values, onSlide) {
  const input = h('input', { type: 'range', min: 0, max: values.length - 1, 'aria-label': label });
  const output = h('output');
  const stops = h('i', { class: 'stops' }, values.length <= 32 && values.map(() => h('i')));
  input.addEventListener('input', () => onSlide(input.valueAsNumber));
  return {
    element: h('label', { class: 'slider' }, h('span', {}, label), output, input, stops),
    set(/** @type {number} */ index) {
      input.valueAsNumber = index;
      input.setAttribute('aria-valuetext', values[index]);
      output.textContent = values[index];
    },
  };
}

/** @param {import('./dom.js').Child[]} children */
export function controls(...children) {
  return h('div', { class: 'controls' }, children);
}

/**
 * @param {HTMLElement} element
 * @param {Record<string, () => void>} actions By KeyboardEvent.key. A letter is taken in either case.
 */
export function onKeys(element, actions) {
  element.addEventListener('keydown', (event) => {
    const action = actions[event.key] ?? actions[event.key.toLowerCase()];
    if (event.ctrlKey || event.metaKey || event.altKey || !action) return;
    event.preventDefault();
    action();
  });
}
