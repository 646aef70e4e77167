// The designs that were tried for a budget, beside the scaling law's own optimum.
import { card, figure, h, note } from '../lib/dom.js';
import { count, counted, dollars, largeCount, loss, percent, seconds } from '../lib/format.js';
import { markerOf, plotOf, ringAround } from '../lib/plot.js';
import { table } from '../lib/table.js';
import { SERIES_COLOURS } from '../lib/theme.js';

/** @param {Schema.BudgetResult | undefined} budget */
export function budgetView(budget) {
  if (!budget) return undefined;
  const { given, chosen, closed_form: form, tried } = budget;
  const ran = tried.filter((design) => !design.note);
  const pointOf = (/** @type {{parameters: number, loss: number}} */ design) => ({
    x: design.parameters,
    y: design.loss,
  });
  const clusters = [...new Set(ran.map((design) => design.nodes))].map((nodes, i) => ({
    label: counted(nodes, 'node'),
    colour: SERIES_COLOURS[i % SERIES_COLOURS.length],
    marker: markerOf(i),
    points: ran.filter((design) => design.nodes === nodes).map(pointOf),
  }));
  // As they were written.
  const limits = [given.deadline, given.dollars && `$${given.dollars}`];
  const lead = [
    `Within ${limits.filter(Boolean).join(' and ')}, the lowest loss is `,
    figure('budget.chosen.loss', chosen.loss, loss),
    ': ',
    h('b', {}, figure('budget.chosen.parameters', chosen.parameters, largeCount), ' parameters'),
    ' on ',
    h('b', {}, figure('budget.chosen.tokens', chosen.tokens, largeCount), ' tokens'),
    ` and ${counted(chosen.nodes, 'node')}. For the same FLOP, the closed form gives `,
    figure('budget.closed_form.parameters', form.parameters, largeCount),
    ' parameters and ',
    figure('budget.closed_form.tokens', form.tokens, largeCount),
    ' tokens.',
  ];
  /** @type {(title: string, text: (design: typeof chosen) => string) => import('../lib/table.js').Column<typeof chosen>} */
  const ifRan = (title, text) => ({ title, cell: (design) => !design.note && text(design) });
  return card(
    { name: 'Budget', title: 'The best use of the budget', lead },
    plotOf('Loss against the size of the model', {
      x: { title: 'Parameters', quantity: largeCount, log: true },
      y: { title: 'Loss', quantity: loss },
      series: [
        ringAround([pointOf(chosen)], 9, 'Chosen'),
        { label: 'Closed form', colour: 'grey', marker: 'cross', points: [pointOf(form)] },
        ...clusters,
      ],
    }).element,
    table(
      'Designs',
      tried,
      [
        { title: 'Nodes', cell: (design) => count(design.nodes) },
        { title: 'Parameters', cell: (design) => largeCount(design.parameters) },
        ifRan('Tokens', (design) => largeCount(design.tokens)),
        ifRan('Loss', (design) => loss(design.loss)),
        ifRan('MFU', (design) => percent(design.mfu)),
        ifRan('Goodput', (design) => percent(design.goodput)),
        ifRan('Time', (design) => seconds(design.time_s)),
        ifRan('Cost', (design) => dollars(design.dollars)),
        { title: 'Remark', kind: 'remark', cell: (design) => design.note },
      ],
      (design) => design.nodes === chosen.nodes && design.parameters === chosen.parameters,
    ),
    note(
      'The closed form counts 6 FLOP for a parameter and token',
      given.mfu === undefined ? ', whatever the context.' : '.',
      ' The rest of this page is the chosen design.',
    ),
  );
}
