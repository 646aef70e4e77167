// Goodput against the checkpoint interval: simulated points over the two closed forms.
import { card, figure, note } from '../lib/dom.js';
import { percent, seconds } from '../lib/format.js';
import { plotOf } from '../lib/plot.js';

/** @param {Schema.RunPageData} page */
export function intervalView({ result: { run }, interval_curve: curve }) {
  if (!run || curve.points.length < 2) return undefined;
  // The forms leave out what live replicas survive, so their goodput is far from the run's.
  const hasForms = !run.replicas;
  const along = (/** @type {'young_daly_goodput' | 'daly_goodput'} */ form) =>
    curve.points.map((point) => ({ x: point.interval_s, y: point[form] }));
  const simulated = curve.points.map(({ interval_s: x, goodput, ...forms }) => ({
    x,
    y: goodput.mean,
    error: goodput.ci95,
    lines: [
      `Every ${seconds(x)}`,
      `Simulated: ${percent(goodput.mean)} ± ${percent(goodput.ci95)}`,
      ...(hasForms
        ? [
            `Daly: ${percent(forms.daly_goodput)}`,
            `Young-Daly: ${percent(forms.young_daly_goodput)}`,
          ]
        : []),
    ],
  }));
  const used = run.checkpoint_interval_s;
  const optimum = (/** @type {'young_daly' | 'daly'} */ form) =>
    figure(`run.${form}.interval_s`, run[form].interval_s ?? 0, seconds);
  const lead = [
    ...(used === undefined
      ? ['This run saves at no fixed interval.']
      : ['This run saves every ', figure('run.checkpoint_interval_s', used, seconds), '.']),
    ` The best simulated interval is ${seconds(curve.best_interval_s)}`,
    ...(run.daly.interval_s === undefined
      ? ['.']
      : ['; Young-Daly gives ', optimum('young_daly'), ' and Daly ', optimum('daly'), '.']),
    ...(run.replicas?.state_mtbf_s === undefined
      ? []
      : [
          " Both plan only for failures that no replica's state survives, taken to be one in ",
          figure('run.replicas.state_mtbf_s', run.replicas.state_mtbf_s, seconds),
          '.',
        ]),
  ];
  return card(
    { name: 'Checkpoints', title: 'How often to checkpoint', lead },
    plotOf('Goodput against the checkpoint interval', {
      x: { title: 'Checkpoint interval', quantity: seconds, log: true },
      y: { title: 'Goodput', quantity: percent, ceiling: 1 },
      series: /** @type {Parameters<typeof plotOf>[1]['series']} */ ([
        { label: 'Simulated', colour: 'blue', marker: 'dot', points: simulated },
        { label: 'Daly (exact)', colour: 'green', draw: 'line', points: along('daly_goodput') },
        {
          label: 'Young-Daly (first order)',
          colour: 'orange',
          draw: 'dashed',
          clipped: true,
          points: along('young_daly_goodput'),
        },
      ]).slice(0, hasForms ? 3 : 1),
      rules: used === undefined ? [] : [{ axis: 'x', value: used, label: 'this run' }],
    }).element,
    note(
      curve.points.some(({ goodput }) => goodput.ci95 > 0) &&
        'Error bars are 95% confidence intervals of the mean. Some may be smaller than their dots.',
      hasForms && run.daly.note && ` Daly's form ${run.daly.note}.`,
    ),
  );
}
