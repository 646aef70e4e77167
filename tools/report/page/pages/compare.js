// The page of `compare`: designs side by side, and what accounts for their differences.
import { balanceBars, stackedBars } from '../lib/bars.js';
import { card, figure, folded, h, note, tile, tiles } from '../lib/dom.js';
import { capitalised, counted, number, percent, seconds, signed } from '../lib/format.js';
import { findingView, showPage } from '../lib/frame.js';
import { table } from '../lib/table.js';
import { nodeTimeShares } from '../views/fleet_tables.js';
import {
  isFleet,
  isService,
  leadingMetrics,
  metricFigure,
  metricsOf,
  pickMetrics,
} from '../views/metrics.js';
import { timeByFamily } from '../views/parts.js';
import { scenarioView } from '../views/scenario.js';

/** @typedef {import('../views/metrics.js').Metric} Metric */

/**
 * @param {Schema.CompareResult_Design} design
 * @param {number} index
 * @param {string} first The name of the first design.
 * @param {Metric[]} metrics
 */
function differenceView(design, index, first, metrics) {
  const rows = metrics.flatMap((metric) => {
    const at = design.differences.findIndex((difference) => difference.metric === metric.name);
    return at < 0 || design.differences[at].mean === 0
      ? []
      : [{ ...design.differences[at], metric, path: `designs.${index}.differences.${at}` }];
  });
  const amount = (/** @type {Metric} */ metric, /** @type {number} */ value) =>
    // Differences in a share are often far below a tenth of a point.
    metric.quantity.units === percent.units
      ? `${(100 * value).toFixed(2).replace('-', '−')} points`
      : metric.quantity(value * metric.scale);
  const parts = design.parts.map((part) => ({
    label: capitalised(part.name),
    value: part.seconds,
  }));
  const changes = h(
    'ul',
    { class: 'note' },
    design.changed_keys.map((change) => h('li', {}, change)),
  );
  return card(
    { name: `Design ${index + 1}`, title: `${design.name} against ${first}`, lead: design.verdict },
    parts.length > 0 && [
      h('h3', {}, 'What adds time, and what saves it'),
      balanceBars(parts, seconds),
    ],
    rows.length > 0 &&
      table('Differences', rows, [
        { title: 'Figure', kind: 'prose', cell: (row) => row.metric.label },
        {
          title: 'Difference',
          cell: (row) => signed((value) => amount(row.metric, value))(row.mean),
        },
        {
          title: 'Relative',
          cell: (row) =>
            !isFleet(design.summary) &&
            figure(`${row.path}.relative`, row.relative, signed(percent)),
        },
        {
          title: 'Ratio',
          cell: (row) => row.ratio !== undefined && figure(`${row.path}.ratio`, row.ratio, number),
        },
        {
          title: '95% interval',
          cell: (row) =>
            row.ci95 > 0 &&
            `± ${amount(row.metric, row.ci95)}${row.significant ? '' : ', so it may be chance'}`,
        },
      ]),
    design.changed_keys.length > 0 &&
      folded(`${counted(design.changed_keys.length, 'setting')} changed`, changes),
  );
}

/** @param {Schema.ComparePageData} page */
export function show({ result: comparison, scenario_yamls: yamls, finding, question }) {
  const { designs } = comparison;
  const all = metricsOf(designs.map((design) => design.summary));
  const metrics = pickMetrics(all, [comparison.objective, ...all.map((metric) => metric.name)]);
  const [objective] = leadingMetrics(all, comparison.objective);
  const best = designs.find((design) => design.best);
  const remark = (/** @type {Schema.CompareResult_Design} */ design) =>
    design.summary.fits
      ? h(
          'span',
          {},
          objective.label,
          design.summary.memory_verdict === 'tight' &&
            h('div', { class: 'alarm' }, 'Tight in memory'),
          design.summary.shortfall &&
            h('div', { class: 'alarm' }, capitalised(design.summary.shortfall)),
          design.summary.stable &&
            design.summary.near_saturation &&
            h('div', { class: 'alarm' }, 'Near saturation'),
        )
      : h('span', { class: 'alarm' }, 'Does not fit in memory');
  const serves = isService(designs[0].summary);
  const shares = isFleet(designs[0].summary);
  const trains = !serves && !shares;
  const found = findingView(finding, comparison.warnings, best !== undefined);
  showPage(
    {
      command: 'compare',
      title: `${counted(designs.length, 'design')} side by side`,
      version: comparison.version,
      scenario: { question },
      about: [comparison.planned ? 'Each with its best layout.' : ''],
    },
    found.headline,
    tiles(
      designs.map(
        (design, i) =>
          objective &&
          tile(
            design.name,
            metricFigure(objective, design.summary, `designs.${i}`),
            remark(design),
          ),
      ),
    ),
    found.warnings,
    card(
      serves
        ? { name: 'Figures', title: 'The figures' }
        : { name: 'Time', title: `Where the ${shares ? 'node-time' : 'time'} goes` },
      shares &&
        stackedBars(
          designs.map(({ name, result }) => ({ label: name, parts: nodeTimeShares(result.fleet) })),
          percent,
        ),
      trains &&
        stackedBars(
          designs.map(({ name, result }) => ({
            label: name,
            parts: timeByFamily(result.mean_step ?? result.step, result.run),
          })),
          seconds,
        ),
      table(
        'Figures',
        metrics,
        [
          { title: 'Figure', kind: 'prose', cell: (metric) => metric.label },
          ...designs.map((design, i) => ({
            title: design.name,
            cell: (/** @type {Metric} */ metric) =>
              metricFigure(metric, design.summary, `designs.${i}`),
          })),
        ],
        (metric) => metric === objective,
      ),
      designs.map(({ name, layout, service_layout: served }) => {
        const label = (layout ?? served)?.label;
        return label && note(`${name}: ${label}`);
      }),
      !trains && note(`${designs[0].name}: ${designs[0].verdict}`),
    ),
    designs.slice(1).map((design, i) => differenceView(design, i + 1, designs[0].name, metrics)),
    scenarioView(
      designs.map((design, i) => ({ label: `Show the YAML of ${design.name}`, yaml: yamls[i] })),
    ),
  );
}
