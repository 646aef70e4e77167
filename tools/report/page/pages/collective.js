// The page of `collective`: bandwidth and time against size, with the crossover of ring and tree.
import { slider } from '../lib/controls.js';
import { card, figure, fill, h, pair, tile, tiles, verdict } from '../lib/dom.js';
import { bandwidth, binaryBytes, bytes, count, number, percent, seconds } from '../lib/format.js';
import { showPage, warningList } from '../lib/frame.js';
import { plotOf, ringAround } from '../lib/plot.js';
import { table } from '../lib/table.js';
import { congestionViews } from '../views/congestion.js';
import { tierTable } from '../views/fabric.js';
import { scenarioView } from '../views/scenario.js';

/** @typedef {ReturnType<typeof pointsOf>[number]} SizePoint */

/** @param {Schema.CollectiveResult} result */
function pointsOf(result) {
  const points = result.points.map((point, i) => ({
    ...point,
    index: i,
    rivals: result.ring_against_tree.at(i),
  }));
  return points.sort((a, b) => a.size_bytes - b.size_bytes);
}

/** @param {SizePoint} point */
function methodOf({ algorithm, protocol }) {
  return protocol ? `${algorithm}, ${protocol}` : algorithm;
}

/**
 * @param {SizePoint} point
 * @param {'time_s' | 'busbw_bytes_per_s' | 'algbw_bytes_per_s' | 'closed_form_s'} key
 */
function figureOf(point, key) {
  return figure(
    `points.${point.index}.${key}`,
    point[key],
    key.endsWith('per_s') ? bandwidth : seconds,
  );
}

/**
 * @param {SizePoint} point
 * @param {'ring_s' | 'tree_s'} key
 */
function rivalOf({ rivals, index }, key) {
  return rivals && figure(`ring_against_tree.${index}.${key}`, rivals[key], seconds);
}

/** @param {number} ratio Of the slower time to the faster. */
function advantage(ratio) {
  return ratio < 1.5 ? `${percent(1 - 1 / ratio)} less time` : `${number(ratio)} times as fast`;
}

/** @param {SizePoint} point */
function tilesOf(point) {
  const { rivals } = point;
  const rival = (
    /** @type {string} */ label,
    /** @type {'ring_s' | 'tree_s'} */ key,
    /** @type {'ring_s' | 'tree_s'} */ other,
  ) =>
    rivals &&
    tile(
      label,
      rivalOf(point, key),
      rivals[key] < rivals[other] && advantage(rivals[other] / rivals[key]),
    );
  return [
    tile(
      'Time',
      figureOf(point, 'time_s'),
      `By ${methodOf(point)}. Alpha-beta form: `,
      figureOf(point, 'closed_form_s'),
    ),
    tile(
      'Bus bandwidth',
      figureOf(point, 'busbw_bytes_per_s'),
      'Algorithm bandwidth: ',
      figureOf(point, 'algbw_bytes_per_s'),
    ),
    rival('Ring', 'ring_s', 'tree_s'),
    rival('Tree', 'tree_s', 'ring_s'),
  ];
}

/**
 * @param {SizePoint[]} points
 * @param {number} chosen
 * @param {{x: import('../lib/axes.js').Axis, crossover?: number, choose: (index: number) => void}} frame
 * @param {import('../lib/axes.js').Axis} y
 * @param {(point: SizePoint, time: number) => number} valueAt
 * @returns {import('../lib/plot.js').Plot}
 */
function curves(points, chosen, { x, crossover, choose }, y, valueAt) {
  const along = (/** @type {(point: SizePoint) => number | undefined} */ timeOf) =>
    points.flatMap((point, i) => {
      const time = timeOf(point);
      return time && point.size_bytes > 0
        ? [{ x: point.size_bytes, y: valueAt(point, time), pick: () => choose(i) }]
        : [];
    });
  const algorithms = new Set(points.map((point) => point.algorithm));
  /** @type {import('../lib/plot.js').Series[]} */
  const series = [
    ringAround(
      along((point) => (point === points[chosen] ? point.time_s : 0)),
      8,
    ),
    {
      label: algorithms.size === 1 ? `As run (${points[0].algorithm})` : 'As run',
      colour: 'ink',
      marker: 'dot',
      radius: 3,
      points: along((point) => point.time_s),
    },
    { label: 'Ring', colour: 'blue', draw: 'line', points: along((point) => point.rivals?.ring_s) },
    {
      label: 'Tree',
      colour: 'orange',
      draw: 'line',
      points: along((point) => point.rivals?.tree_s),
    },
    {
      label: 'Alpha-beta form',
      colour: 'grey',
      draw: 'dashed',
      points: along((point) => point.closed_form_s),
    },
  ];
  return {
    x,
    y,
    series: series.filter((one) => one.points.length > 0),
    rules: crossover
      ? [{ axis: 'x', value: crossover, label: `crossover ${x.quantity(crossover)}` }]
      : [],
  };
}

/**
 * @param {SizePoint[]} points
 * @param {(size: number) => string} size
 */
function sizeTable(points, size) {
  return table('Sizes', points, [
    { title: 'Size', cell: (point) => size(point.size_bytes) },
    { title: 'Time', cell: (point) => figureOf(point, 'time_s') },
    { title: 'Bus bandwidth', cell: (point) => figureOf(point, 'busbw_bytes_per_s') },
    { title: 'Algorithm bandwidth', cell: (point) => figureOf(point, 'algbw_bytes_per_s') },
    { title: 'Alpha-beta form', cell: (point) => figureOf(point, 'closed_form_s') },
    { title: 'Ring', cell: (point) => rivalOf(point, 'ring_s') },
    { title: 'Tree', cell: (point) => rivalOf(point, 'tree_s') },
    { title: 'Algorithm', kind: 'text', cell: methodOf },
  ]);
}

/** @param {Schema.CollectivePageData} page */
export function show({ result, scenario_yaml: yaml }) {
  const points = pointsOf(result);
  const sizes = points.map((point) => point.size_bytes);
  const size = sizes.every((one) => one < 1000 || one % 1000 !== 0) ? binaryBytes : bytes;
  const crossover = result.crossover_bytes;
  const frame = { x: { title: 'Message size', quantity: size, log: true }, crossover, choose };
  const plotsFor = (/** @type {number} */ chosen) => [
    curves(
      points,
      chosen,
      frame,
      { title: 'Bus bandwidth', quantity: bandwidth, fromZero: true },
      (point, time) => (point.busbw_bytes_per_s * point.time_s) / time,
    ),
    curves(
      points,
      chosen,
      frame,
      { title: 'Time', quantity: seconds, log: true },
      (_, time) => time,
    ),
  ];
  const plots = plotsFor(0).map((plot) =>
    plotOf(`${plot.y.title} against message size`, plot, 320),
  );
  const sizeSlider = slider('Message size', sizes.map(size), choose);
  const answer = tiles();
  /** @param {number} chosen */
  function choose(chosen) {
    sizeSlider.set(chosen);
    fill(answer, tilesOf(points[chosen]));
    plotsFor(chosen).forEach((plot, i) => plots[i].update(plot));
  }
  choose(points.length - 1);

  const { cluster, name, description } = result.scenario;
  const about = [name, cluster?.accelerator?.name, `${cluster?.fabric?.kind} fabric`]
    .filter(Boolean)
    .join(' · ');
  showPage(
    {
      ...result,
      command: 'collective',
      title: `${result.op} on ${count(result.ranks)} ranks`,
      about: [about, description],
    },
    crossover !== undefined &&
      verdict(
        'The tree is faster below ',
        h('b', {}, figure('crossover_bytes', crossover, size)),
        ', and the ring above.',
      ),
    warningList(result.warnings),
    points.length > 1 && h('div', { class: 'card sliders' }, sizeSlider.element),
    answer,
    pair(
      card(
        { name: 'Bandwidth', title: 'Bandwidth', lead: 'Bus bandwidth, as nccl-tests defines it.' },
        plots[0].element,
      ),
      card(
        {
          name: 'Time',
          title: 'Time',
          lead: 'Flat where latency rules, and rising where bandwidth does.',
        },
        plots[1].element,
      ),
    ),
    card({ name: 'Sizes', title: 'Every size' }, sizeTable(points, size)),
    result.network.tiers.length > 0 &&
      card(
        { name: 'Links', title: 'Utilisation of links', lead: 'At the largest size.' },
        tierTable(result.network),
      ),
    ...congestionViews(result.network),
    scenarioView([{ label: 'Show the YAML', yaml }]),
  );
}
