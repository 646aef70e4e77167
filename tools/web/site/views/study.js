// Which command runs, and a form for its flags.
import { join, split } from 'shlex';
import { button } from '../../../report/page/lib/controls.js';
import { fill, h, note } from '../../../report/page/lib/dom.js';
import { commandsFor, kindOf } from '../scenario/kinds.js';
import { COMMANDS } from '../work/work.js';
import { labelled, textBox } from './fields.js';

/** @import {Command, Work} from '../work/work.js' */
/** @import {Kind} from '../scenario/kinds.js' */
/** @typedef {{flag: string, label: string, example?: string, choices?: string[]}} Field */

const OPERATIONS = [
  'all_reduce',
  'all_gather',
  'reduce_scatter',
  'all_to_all',
  'broadcast',
  'send_recv',
];

/** @type {Record<Command, {label: string, about: string, varies?: boolean, fields: (kind: Kind) => Field[]}>} */
const STUDIES = {
  run: { label: 'Run', about: 'Simulate the scenario.', fields: () => [] },
  replay: {
    label: 'Replay',
    about: "Play the scenario's failure trace, with other checkpoint policies beside its own.",
    fields: () => [{ flag: '--policy', label: 'Also try', example: 'async' }],
  },
  sweep: {
    label: 'Sweep',
    about:
      'Try every combination. Values are a list, 1,2,3, or a range: 8..64 doubles, 8..64:8 adds.',
    varies: true,
    fields: (kind) => [{ flag: '--objective', label: 'Best by', choices: kind.objectives }],
  },
  plan: {
    label: 'Plan',
    about: 'Search for the layout that trains soonest, or that serves most cheaply.',
    fields: (kind) =>
      kind.title === 'Training'
        ? [
            { flag: '--objective', label: 'Best by', choices: ['time', 'cost', 'energy'] },
            { flag: '--deadline', label: 'Fewest nodes to end in', example: '60d' },
            { flag: '--pin', label: 'Hold fixed', example: 'tensor=8' },
          ]
        : [{ flag: '--pin', label: 'Hold fixed', example: 'tensor=8' }],
  },
  compare: {
    label: 'Compare',
    about: 'Put designs side by side, and see why they differ.',
    varies: true,
    fields: (kind) => [{ flag: '--objective', label: 'Best by', choices: kind.objectives }],
  },
  collective: {
    label: 'Collective',
    about: "Time one collective on the scenario's cluster.",
    fields: () => [
      { flag: '--op', label: 'Operation', choices: OPERATIONS },
      { flag: '--size', label: 'Sizes', example: '1KiB..1GiB' },
      { flag: '--ranks', label: 'Ranks', example: '8,64' },
    ],
  },
};

/**
 * Flags with which a command gives an answer on most scenarios of the kind.
 * @param {Command} command
 * @param {unknown} scenario
 * @returns {string[]}
 */
function firstFlags(command, scenario) {
  if (command === 'collective') return ['--op', 'all_reduce', '--size', '1KiB..1GiB'];
  if (command === 'sweep' || command === 'compare')
    return ['--vary', kindOf(scenario).variations(scenario ?? {})[command]];
  return [];
}

/**
 * Removes a flag and its value from `words`.
 * @param {string[]} words
 * @param {string} flag
 */
function take(words, flag) {
  const at = words.indexOf(flag);
  return at >= 0 && at + 1 < words.length ? words.splice(at, 2)[1] : undefined;
}

/**
 * @param {Field} field
 * @param {string} value
 */
function controlOf({ flag, example, choices }, value) {
  if (!choices) return textBox(value, { name: flag, placeholder: example && `such as ${example}` });
  const words = [...new Set(['', ...choices, value])];
  const options = words.map((word) => h('option', { value: word }, word || '(default)'));
  return Object.assign(h('select', { name: flag }, options), { value });
}

/**
 * @param {Command} command
 * @param {Kind} kind
 * @param {string[]} flags
 * @param {(flags: string[]) => void} onChange
 */
function flagForm(command, kind, flags, onChange) {
  const { varies, fields } = STUDIES[command];
  const rest = [...flags];
  /** @type {Map<HTMLElement, HTMLInputElement[]>} */
  const rows = new Map();
  const list = h('div', { class: 'flow wide' });
  const addRow = (/** @type {string} */ variation) => {
    const [key, ...values] = variation.split('=');
    const boxes = [
      textBox(key, { list: 'setting-keys', name: 'key' }),
      textBox(values.join('='), { name: 'values' }),
    ];
    const remove = () => {
      rows.delete(row);
      row.remove();
      add.focus();
      commit();
    };
    const cross = button('×', remove, { 'aria-label': 'Do not vary this key' });
    const row = h(
      'div',
      { class: 'varied' },
      labelled('Vary', boxes[0]),
      labelled('Values', boxes[1]),
      cross,
    );
    rows.set(row, boxes);
    list.append(row);
    return boxes[0];
  };
  const add = button('Vary another key', () => addRow('').focus());
  for (let found; varies && (found = take(rest, '--vary')) !== undefined;) addRow(found);
  const named = fields(kind).map((field) => ({
    ...field,
    control: controlOf(field, take(rest, field.flag) ?? ''),
  }));
  const more = textBox(join(rest), {
    name: 'flags',
    placeholder: 'such as --set cluster.nodes=64',
  });

  function commit() {
    const varied = [...rows.values()]
      .map((boxes) => boxes.map((box) => box.value.trim()))
      .filter((parts) => parts.every(Boolean))
      .flatMap((parts) => ['--vary', parts.join('=')]);
    const given = named.flatMap(({ flag, control: { value } }) =>
      value.trim() ? [flag, value.trim()] : [],
    );
    let others;
    try {
      others = split(more.value);
    } catch {
      more.setCustomValidity('A quote is not closed.');
      return;
    }
    more.setCustomValidity('');
    onChange([...varied, ...given, ...others]);
  }

  const form = h(
    'div',
    { class: 'fields' },
    varies && list,
    named.map(({ label, control }) => labelled(label, control)),
    varies && add,
    h('div', { class: 'wide' }, labelled('More flags', more)),
  );
  form.addEventListener('input', commit);
  more.addEventListener('change', () => more.reportValidity());
  return form;
}

/**
 * @param {HTMLElement} parent
 * @param {(change: Partial<Work>, isTyping?: boolean) => void} onChange
 */
export function studyView(parent, onChange) {
  /** @type {{work: Work, kind: Kind, scenario: unknown}} */
  let shown;
  let layout = '';
  const layoutOf = (/** @type {Work} */ work) =>
    JSON.stringify([work.command, work.flags[work.command], work.baseline, shown.kind.title]);
  const choices = COMMANDS.map((command) => {
    const radio = h('input', { type: 'radio', name: 'command', value: command });
    radio.addEventListener('change', () => {
      const { work, scenario } = shown;
      onChange({ command, flags: { [command]: firstFlags(command, scenario), ...work.flags } });
    });
    return { command, radio, label: h('label', {}, radio, STUDIES[command].label) };
  });
  const details = h('div', { class: 'flow' });
  const group = { class: 'segments', role: 'radiogroup', 'aria-label': 'Command' };
  fill(
    parent,
    h(
      'div',
      group,
      choices.map(({ label }) => label),
    ),
    details,
  );

  return {
    /**
     * @param {Work} work
     * @param {unknown} scenario Resolved.
     */
    show(work, scenario) {
      const kind = kindOf(scenario);
      shown = { work, kind, scenario };
      for (const { command, radio, label } of choices) {
        radio.checked = command === work.command;
        label.hidden = !radio.checked && !commandsFor(scenario).includes(command);
      }
      if (layoutOf(work) === layout) return;
      layout = layoutOf(work);
      const { command } = work;
      const form = flagForm(command, kind, work.flags[command] ?? [], (words) => {
        const flags = { ...shown.work.flags, [command]: words };
        layout = layoutOf({ ...shown.work, flags });
        onChange({ flags }, true);
      });
      const leaveOut = () => {
        const flags = { ...shown.work.flags, compare: firstFlags('compare', shown.scenario) };
        onChange({ baseline: undefined, flags });
        choices[COMMANDS.indexOf('compare')].radio.focus();
      };
      const baseline =
        command === 'compare' &&
        work.baseline !== undefined &&
        note('The first design is the one that was pinned. ', button('Leave it out', leaveOut));
      fill(details, note(STUDIES[command].about), baseline, form);
    },
  };
}
