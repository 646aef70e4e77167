// Failures that the reader adds to a replay, as the scenario's failures.incidents.
import { button, choice, controls } from '../lib/controls.js';
import { fill, h } from '../lib/dom.js';
import { clock, DAY } from '../lib/format.js';
import { changeScenario, keep, kept } from '../lib/host.js';

/** @typedef {{node?: number, switch?: string, rack?: number}} Part */

const PATH = ['failures', 'incidents'];
/** @type {Record<string, number>} From large to small. */
const UNITS = { d: DAY, h: 3600, min: 60, s: 1 };
const REPAIRS = ['0 s', '10 min', '1 h', '6 h', '1 d', '7 d'];
// The repair that is offered first is the longest within this share of the run, but not none.
const REPAIR_SHARE = 0.1;

/** @param {string | number | undefined} time As a scenario has it. NaN if its unit is another. */
function secondsOf(time = 0) {
  const [amount, unit = 's'] = String(time).split(' ');
  return Number(amount) * UNITS[unit];
}

/** @param {number} seconds */
function timeText(seconds) {
  const unit = Object.keys(UNITS).find((name) => seconds % UNITS[name] === 0) ?? 's';
  return `${seconds / UNITS[unit]} ${unit}`;
}

/** @param {Part} part */
export function partName({ node, switch: name, rack }) {
  return name ? `switch ${name}` : rack === undefined ? `node ${node}` : `rack ${rack}`;
}

/**
 * @param {Schema.Scenario} scenario
 * @param {import('./player.js').Player} player
 * @param {{nodes: number, switches: string[]}} cluster
 * @param {() => void} beforeChange
 */
export function incidentEditor(scenario, player, { nodes, switches }, beforeChange) {
  const incidents = [...(scenario.failures?.incidents ?? [])];
  const fitting = REPAIRS.findLastIndex((one) => secondsOf(one) <= REPAIR_SHARE * player.end);
  const before = Object(kept('replay.incident'));
  /** @type {{node: string, switch: string, repair: string}} */
  const chosen = {
    node: '0',
    switch: switches[0],
    repair: REPAIRS[Math.max(fitting, 1)],
    ...before,
  };
  if (!switches.includes(chosen.switch)) chosen.switch = switches[0];

  const list = h('ul', { class: 'incidents', 'aria-label': 'Added failures' });
  /** @param {import('../lib/host.js').Edit} edit */
  const change = (edit) => {
    keep('replay.incident', chosen);
    beforeChange();
    showList();
    changeScenario(edit);
  };
  /** @param {Part} part */
  const fail = (part) => {
    // Rounded up, so that it follows all that has been shown.
    const grain = player.end < 600 ? 1000 : 1;
    const at = Math.ceil(player.time * grain) / grain;
    const incident = { at: timeText(at), ...part, repair: chosen.repair };
    incidents.push(incident);
    player.jump(at);
    // The whole list, since the file may have its first entries from one that it extends.
    change({ path: PATH, value: incidents });
  };
  const takeBack = (/** @type {number} */ index) => {
    incidents.splice(index, 1);
    failNode.focus({ preventScroll: true });
    change({ path: PATH, value: incidents });
  };
  const showList = () => {
    const lines = incidents.map((incident, i) => {
      const at = secondsOf(incident.at);
      const text = `${partName(incident)} at ${Number.isNaN(at) ? incident.at : clock(at, player.end)}`;
      return h(
        'li',
        {},
        button(text, () => player.jump(Number.isNaN(at) ? undefined : at), { title: 'Go there' }),
        button('×', () => takeBack(i), { 'aria-label': `Take back ${text}`, title: 'Take back' }),
      );
    });
    fill(list, lines);
  };

  const node = h('input', { type: 'number', min: 0, max: nodes - 1, required: '', name: 'node' });
  node.value = chosen.node;
  const failChosenNode = () => {
    chosen.node = node.value;
    if (node.reportValidity()) fail({ node: node.valueAsNumber });
  };
  node.addEventListener('keydown', ({ key }) => key === 'Enter' && failChosenNode());
  const failNode = button('Fail node', failChosenNode);
  const repairs = REPAIRS.map((one) => (secondsOf(one) > 0 ? one : 'no time'));
  const row = controls(
    h('span', { class: 'together' }, h('label', {}, 'Node', node), failNode),
    switches.length > 0 &&
      h(
        'span',
        { class: 'together' },
        choice(
          'Switch',
          switches,
          switches.indexOf(chosen.switch),
          (i) => (chosen.switch = switches[i]),
        ),
        button('Fail switch', () => fail({ switch: chosen.switch })),
      ),
    choice(
      'Repair takes',
      repairs,
      REPAIRS.indexOf(chosen.repair),
      (i) => (chosen.repair = REPAIRS[i]),
    ),
  );
  showList();
  return { elements: [row, list], fail };
}

/**
 * @param {string} parts "a node".
 * @param {HTMLElement[]} rows
 */
export function editorOf(parts, ...rows) {
  const lead = `Click ${parts} on the map to fail it at this moment. The other failures stay as they are.`;
  const editor = h(
    'div',
    { class: 'replay-editor' },
    h('p', {}, h('b', {}, 'Try it. '), lead),
    rows,
  );
  // Letters choose among the options of a list, and do not play the replay.
  editor.addEventListener('keydown', (event) => {
    if (event.target instanceof HTMLSelectElement) event.stopPropagation();
  });
  return editor;
}
