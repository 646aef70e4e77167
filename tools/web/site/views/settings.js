// Controls for the common keys. Each shows what the text says, or else what holds without it.
import { fill, h, note } from '../../../report/page/lib/dom.js';
import { parsed, typedValue, writtenAt } from '../scenario/edit.js';
import { keysOfFlags } from '../work/work.js';
import { kindOf } from '../scenario/kinds.js';
import { labelled, textBox } from './fields.js';

/** @import {Edit} from '../../../report/page/lib/host.js' */
/** @import {Keys} from '../scenario/schema.js' */

const TYPING_PAUSE_MS = 400;

/**
 * A value of the resolved scenario, in which a preset has become a section with its name.
 * @param {any} value
 */
function spoken(value) {
  return String((typeof value === 'object' ? (value?.name ?? 'inherited') : value) ?? '');
}

/**
 * The name of a preset to which only incidents were added, or else the value itself.
 * @param {any} value
 */
function presetOf(value) {
  if (!value?.incidents) return value ?? undefined;
  return Object.keys(value).every((key) => ['extends', 'incidents'].includes(key))
    ? value.extends
    : value;
}

/**
 * @param {string[]} words
 * @param {(value: unknown) => void} onChange
 */
function menu(words, onChange) {
  const element = h('select');
  element.addEventListener('change', () => onChange(element.value || undefined));
  /** @type {Shower} */
  const show = (written, resolved) => {
    const isSection = typeof written === 'object';
    const chosen = isSection ? 'As in the YAML' : String(written ?? '');
    const unset = written === undefined && spoken(resolved) ? `(${spoken(resolved)})` : '(unset)';
    const options = [...new Set(['', chosen, ...words])].map((word) =>
      h(
        'option',
        { value: word, disabled: isSection && word === chosen ? '' : undefined },
        word || unset,
      ),
    );
    fill(element, options);
    element.value = chosen;
  };
  return { element, show };
}

/**
 * @param {string[]} words
 * @param {string} id
 * @param {(value: unknown) => void} onChange
 */
function field(words, id, onChange) {
  const list = words.length > 0 ? `words-${id}` : undefined;
  const element = textBox('', { list });
  /** @type {ReturnType<typeof setTimeout> | undefined} */
  let pause;
  const commit = () => {
    if (pause === undefined) return;
    clearTimeout(pause);
    pause = undefined;
    const text = element.value.trim();
    onChange(text === '' ? undefined : typedValue(text));
  };
  element.addEventListener('input', () => {
    clearTimeout(pause);
    pause = setTimeout(commit, TYPING_PAUSE_MS);
  });
  element.addEventListener('change', commit);
  /** @type {Shower} */
  const show = (written, resolved) => {
    const text = typeof written === 'object' ? JSON.stringify(written) : String(written ?? '');
    if (pause === undefined && text !== element.value.trim()) element.value = text;
    element.placeholder = written === undefined ? spoken(resolved) : '';
  };
  const options = words.map((value) => h('option', { value }));
  return { element, show, beside: list && h('datalist', { id: list }, options) };
}

/** @typedef {(written: unknown, resolved: unknown) => void} Shower */

/**
 * @param {HTMLElement} parent
 * @param {Keys} keys
 * @param {(edit: Edit) => void} onEdit
 */
export function settingsView(parent, keys, onEdit) {
  /** @type {Map<string, {element: HTMLElement, show: Shower, label: HTMLElement}>} */
  const controls = new Map();
  let layout = '';
  /** @type {unknown} */
  let written;
  const unreadable = note(
    'The controls need valid YAML, with the further lines of a bracket indented.',
  );

  /** @param {[key: string, label: string]} setting */
  const controlOf = ([key, name]) => {
    const known = controls.get(key);
    if (known) return known.label;
    const path = key.split('.');
    const words = keys.words(path);
    const takesQuantity = keys.at(path)?.anyOf?.some((form) => 'pattern' in form);
    const onChange = (/** @type {unknown} */ value) => {
      // Failures that were added one by one stay, whatever the rates.
      const incidents = key === 'failures' && writtenAt(written, keys, [key, 'incidents']);
      onEdit({ path, value: incidents ? { extends: value, incidents } : value });
    };
    const { element, show, beside } =
      words.length > 0 && !takesQuantity
        ? { ...menu(words, onChange), beside: undefined }
        : field(words, key, onChange);
    element.setAttribute('name', key);
    const label = labelled(name, element, beside);
    label.title = `${key}: ${keys.at(path)?.description}`;
    controls.set(key, { element, show, label });
    return label;
  };

  return {
    /**
     * @param {import('../work/work.js').Work} work
     * @param {unknown} resolved The last scenario that could be resolved.
     * @param {string} [wrongKey] The one that an error names.
     */
    show(work, resolved, wrongKey) {
      written = parsed(work.scenario);
      unreadable.hidden = written !== undefined;
      const flagged = keysOfFlags(work);
      const groups = kindOf(resolved)
        .settings(resolved ?? {})
        .map(([heading, settings]) => ({ heading, settings: settings.filter((one) => !!one) }));
      if (JSON.stringify(groups) !== layout) {
        layout = JSON.stringify(groups);
        const focused = /** @type {HTMLElement | null} */ (parent.querySelector(':focus'));
        const boxes = groups.map(({ heading, settings }) =>
          h('fieldset', {}, h('legend', {}, heading), settings.map(controlOf)),
        );
        fill(parent, unreadable, boxes);
        focused?.focus();
      }
      for (const box of parent.querySelectorAll('fieldset')) box.disabled = written === undefined;
      for (const [key, { element, show }] of controls) {
        const path = key.split('.');
        // A flag overrides the text, so its key cannot be changed here.
        const flag = flagged.findLast((one) => `${key}.`.startsWith(`${one.key}.`));
        element.toggleAttribute('disabled', flag !== undefined);
        if (flag) show(undefined, flag.key === key ? flag.says : 'by a flag');
        else show(presetOf(writtenAt(written, keys, path)), writtenAt(resolved, keys, path));
        element.setAttribute('aria-invalid', String(`${key}.`.startsWith(`${wrongKey}.`)));
      }
    },
    /** The keys that are on show. */
    keys: () => [...controls].filter(([, { label }]) => label.isConnected).map(([key]) => key),
  };
}
