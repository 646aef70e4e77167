// What each improvement would save, from `run --levers`.
import { card, figure, folded, h } from '../lib/dom.js';
import { capitalised, counted, percent, seconds } from '../lib/format.js';
import { table } from '../lib/table.js';

/** @param {Schema.Lever[]} levers */
export function leversView(levers) {
  if (levers.length === 0) return undefined;
  const tried = levers.filter((lever) => !lever.not_tried_because);
  const reasons = levers
    .filter((lever) => lever.not_tried_because)
    .map((lever) => h('li', {}, `${capitalised(lever.name)}. ${lever.not_tried_because}`));
  return card(
    {
      name: 'Levers',
      title: 'What to improve first',
      lead: 'Each change is simulated on its own, the largest saving first.',
    },
    table('Levers', tried, [
      { title: 'Lever', kind: 'prose', cell: (lever) => capitalised(lever.name) },
      { title: 'Saves', cell: (lever, i) => figure(`levers.${i}.saved_s`, lever.saved_s, seconds) },
      {
        title: 'Share',
        cell: (lever, i) => figure(`levers.${i}.saved_fraction`, lever.saved_fraction, percent),
      },
      {
        title: '95% interval',
        cell: (lever) => lever.saved_ci95_s > 0 && `± ${seconds(lever.saved_ci95_s)}`,
      },
      { title: 'Change', kind: 'remark', cell: (lever) => lever.change },
    ]),
    reasons.length > 0 &&
      folded(`${counted(reasons.length, 'lever')} not tried`, h('ul', { class: 'note' }, reasons)),
  );
}
