// Money, energy and carbon.
import { splitBar } from '../lib/bars.js';
import { card, figure, h, note } from '../lib/dom.js';
import { dollars, energy } from '../lib/format.js';
import { SERIES_COLOURS } from '../lib/theme.js';
import { partsOf } from './parts.js';

/**
 * @template {string} Key
 * @param {Record<Key, string>} labels
 */
function looksOf(labels) {
  const looks = Object.entries(labels).map(([key, label], i) => [
    key,
    { label, colour: SERIES_COLOURS[i] },
  ]);
  return /** @type {Record<Key, import('./parts.js').Look>} */ (Object.fromEntries(looks));
}

const CAPITAL = looksOf({
  accelerators: 'Accelerators',
  hosts: 'Hosts',
  nics: 'NICs',
  switches: 'Switches',
  optics: 'Optics',
  storage: 'Storage',
  spares: 'Spares',
});
const OWNED = looksOf({
  hardware: 'Amortised hardware',
  electricity: 'Electricity',
  upkeep: 'Upkeep',
});
const ENERGY = looksOf({
  accelerators_busy: 'Busy accelerators',
  hosts: 'Hosts',
  network: 'Network',
  facility: 'Cooling and conversion',
  accelerators_idle: 'Idle accelerators',
});

/** @param {Schema.CostResult | undefined} cost */
export function costView(cost) {
  if (!cost) return undefined;
  const lead = [
    `The ${cost.per} costs `,
    figure('cost.owned_dollars', cost.owned_dollars, dollars),
    ' on owned hardware, or ',
    figure('cost.rental_dollars', cost.rental_dollars, dollars),
    ' rented.',
    ...(cost.checkpoints
      ? [
          ' Checkpoints cost ',
          figure('cost.checkpoints.written_dollars', cost.checkpoints.written_dollars, dollars),
          ' to write and ',
          figure('cost.checkpoints.kept_dollars', cost.checkpoints.kept_dollars, dollars),
          cost.checkpoints.in_total ? ' to keep, on top.' : ' to keep, which no total includes.',
        ]
      : []),
  ];
  return costCard(cost, `The ${cost.per}`, lead);
}

/**
 * @param {Schema.CostResult} cost
 * @param {string} what What is paid for: "The run".
 * @param {import('../lib/dom.js').Child[]} lead
 */
export function costCard(cost, what, lead) {
  return card(
    { name: 'Cost', title: 'What it costs', lead },
    splitBar(`${what}, on owned hardware`, partsOf(OWNED, cost.breakdown_owned_dollars), dollars),
    splitBar('The purchase', partsOf(CAPITAL, cost.breakdown_capital_dollars), dollars),
    splitBar('Energy', partsOf(ENERGY, cost.breakdown_j), energy),
    note(
      'Prices and power draws are assumptions. Set your own under ',
      h('code', {}, 'cost'),
      ' in the scenario.',
    ),
  );
}
