// The fabric by tier and rail, coloured by utilisation. The top tier is drawn on top.
import { onKeys } from '../lib/controls.js';
import { card, figure, folded, h, note } from '../lib/dom.js';
import { bytes, count, percent } from '../lib/format.js';
import { heatLegend, legend } from '../lib/legend.js';
import { clamp, largest, roundUp } from '../lib/numbers.js';
import { surface } from '../lib/surface.js';
import { table } from '../lib/table.js';
import { colour, font, heat } from '../lib/theme.js';
import { showTooltip, withTooltip } from '../lib/tooltip.js';

const GUTTER = 44;
const HEADING = 26;

/** @param {Schema.FabricDrawing_Tier} tier */
function isIdle({ rows }) {
  return rows.every((row) => row.broken.length === 0 && largest(row.peak) === 0);
}

/** @param {Schema.FabricDrawing} fabric */
function layOut(fabric) {
  let top = 0;
  const rows = fabric.tiers
    .filter((tier) => !isIdle(tier))
    .reverse()
    .flatMap((tier) => {
      top += HEADING;
      const height = tier.rows.length > 2 ? 13 : 24;
      return tier.rows.map((row) => ({
        ...row,
        tier,
        first: row === tier.rows[0],
        height,
        top: (top += height) - height,
      }));
    });
  return { rows, height: top + 2 };
}

/**
 * @param {CanvasRenderingContext2D} pen
 * @param {ReturnType<typeof layOut>['rows'][number]} row
 * @param {number} width
 * @param {number} scale The utilisation of the strongest colour.
 */
function paintRow(pen, row, width, scale) {
  const cell = (width - GUTTER) / row.peak.length;
  const gap = cell >= 5 ? 1 : 0;
  row.peak.forEach((peak, i) => {
    const [from, to] = [i, i + 1].map((edge) => Math.round(GUTTER + edge * cell));
    pen.fillStyle = row.broken.includes(i) ? colour('red') : heat(Math.min(peak / scale, 1)).fill;
    pen.fillRect(from, row.top, to - from - gap, row.height - 1);
  });
  pen.fillStyle = colour('muted');
  pen.font = font(11);
  pen.fillText(row.rail < 0 ? 'all rails' : `rail ${row.rail}`, 0, row.top + row.height / 2);
}

/**
 * The top of the colour scale.
 * @param {Schema.FabricDrawing[]} fabrics
 */
export function heatScaleFor(fabrics) {
  const rows = fabrics.flatMap((fabric) => fabric.tiers.flatMap((tier) => tier.rows));
  return Math.min(roundUp(largest([1e-3, ...rows.map((row) => largest(row.peak))])), 1);
}

/**
 * @param {Schema.FabricDrawing} fabric
 * @param {Schema.NetworkResult} network
 * @param {number} scale
 */
function fabricPicture(fabric, network, scale) {
  const { rows, height } = layOut(fabric);
  const { element } = surface(
    'Utilisation of links by tier and rail',
    () => height,
    (pen, width) => {
      for (const row of rows) {
        paintRow(pen, row, width, scale);
        if (!row.first) continue;
        const tier = network.tiers.find(({ name }) => name === row.tier.name);
        pen.font = `600 ${font(13)}`;
        pen.fillStyle = colour('ink');
        pen.fillText(row.tier.name, 0, row.top - 10);
        const after = pen.measureText(row.tier.name).width + 10;
        pen.font = font();
        pen.fillStyle = colour('muted');
        if (tier)
          pen.fillText(
            `mean ${percent(tier.mean_utilisation)}, busiest ${percent(tier.max_utilisation)}`,
            after,
            row.top - 10,
          );
      }
    },
  );
  const describe = (/** @type {number} */ x, /** @type {number} */ y) => {
    const row = rows.find(({ top, height: tall }) => y >= top && y < top + tall);
    const cell = Math.floor(
      ((x - GUTTER) / (element.clientWidth - GUTTER)) * (row?.peak.length ?? 0),
    );
    if (row?.peak[cell] === undefined) return undefined;
    return [
      `${row.name[cell]}: ${percent(row.peak[cell])}`,
      `The busiest of about ${count(row.links / row.peak.length)} links, whose mean is ${percent(row.mean[cell])}`,
      ...(row.broken.includes(cell) ? ['One or more of them are down'] : []),
    ];
  };
  withTooltip(element, describe);

  let [line, cell] = [0, 0];
  const move = (/** @type {number} */ down, /** @type {number} */ across) => () => {
    line = clamp(line + down, 0, rows.length - 1);
    const { top, peak } = rows[line];
    cell = clamp(cell + across, 0, peak.length - 1);
    const x = GUTTER + ((cell + 0.5) / peak.length) * (element.clientWidth - GUTTER);
    showTooltip(element, x, top, describe(x, top));
  };
  element.tabIndex = 0;
  onKeys(element, {
    ArrowUp: move(-1, 0),
    ArrowDown: move(1, 0),
    ArrowLeft: move(0, -1),
    ArrowRight: move(0, 1),
  });
  return h(
    'figure',
    {},
    heatLegend('Utilisation over the step', '0%', percent(scale).replace('.0', '')),
    rows.some((row) => row.broken.length > 0) &&
      legend([{ label: 'A link is down', colour: 'red' }]),
    element,
  );
}

/**
 * @param {Schema.NetworkResult} network
 * @param {string} [path] Of `network` in the JSON.
 */
export function tierTable(network, path = 'network') {
  return table('Tiers', network.tiers, [
    { title: 'Tier', kind: 'text', cell: (tier) => tier.name },
    {
      title: 'Mean',
      cell: (tier, i) =>
        figure(`${path}.tiers.${i}.mean_utilisation`, tier.mean_utilisation, percent),
    },
    {
      title: 'Busiest',
      cell: (tier, i) =>
        figure(`${path}.tiers.${i}.max_utilisation`, tier.max_utilisation, percent),
    },
    { title: 'Carried', cell: (tier) => bytes(tier.carried_bytes) },
    { title: 'One-way links', cell: (tier) => count(tier.links) },
  ]);
}

/**
 * @param {Schema.FabricDrawing} fabric
 * @param {Schema.NetworkResult} network
 * @param {{scale?: number, path?: string}} [options]
 */
export function fabricView(fabric, network, { scale = heatScaleFor([fabric]), path } = {}) {
  const idle = fabric.tiers.filter(isIdle).map((tier) => tier.name);
  if (idle.length === fabric.tiers.length) return undefined;
  const busiest = network.tiers.reduce((most, tier) =>
    tier.max_utilisation > most.max_utilisation ? tier : most,
  );
  const lead = `The busiest link is in the ${busiest.name} tier. It carries ${percent(busiest.max_utilisation)} of what it could in a step.`;
  return card(
    { name: 'Fabric', title: 'The fabric', lead },
    fabricPicture(fabric, network, scale),
    note(
      'Each row runs from the first node to the last. A cell holds neighbouring links, and has the colour of its busiest.',
      idle.length > 0 && ` Idle, and not drawn: ${idle.join(', ')}.`,
    ),
    folded(
      'As tables',
      tierTable(network, path),
      network.busiest_links.length > 0 &&
        table('Busiest links', network.busiest_links, [
          { title: 'Busiest links', kind: 'prose', cell: (link) => link.name },
          { title: 'Utilisation', cell: (link) => percent(link.utilisation) },
          { title: 'Carried', cell: (link) => bytes(link.carried_bytes) },
        ]),
    ),
  );
}
