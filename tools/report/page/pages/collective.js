// The page of `collective`: bandwidth and time against size, with the crossover of ring and tree.
import { slider } from '../lib/controls.js';
import { card, figure, fill, h, pair, tile, tiles, verdict } from '../lib/dom.js';
import {
  bandwidth,
  binaryBytes,
  bytes,
  count,
  counted,
  number,
  percent,
  seconds,
} from '../lib/format.js';
import { showPage, warningList } from '../lib/frame.js';
import { keep, kept } from '../lib/host.js';
import { inPlace } from '../lib/in_place.js';
import { plotOf, ringAround } from '../lib/plot.js';
import { table } from '../lib/table.js';
import { congestionViews } from '../views/congestion.js';
import { tierTable } from '../views/fabric.js';
import { scenarioView } from '../views/scenario.js';

/**
 * @typedef {ReturnType<typeof pointsOf>[number]} SizePoint
 * @typedef {ReturnType<typeof groupsOf>[number]} Group What was timed on one number of ranks.
 */

/**
 * @param {Schema.CollectiveResult} result
 * @param {string} at Its path in the JSON, with a dot.
 */
function pointsOf(result, at) {
  const points = result.points.map((point, i) => ({
    ...point,
    at,
    index: i,
    rivals: result.ring_against_tree.at(i),
  }));
  return points.sort((a, b) => a.size_bytes - b.size_bytes);
}

/** @param {Schema.CollectiveResult} result */
function groupsOf(result) {
  return [result, ...result.other_ranks]
    .map((one, i) => {
      const at = i === 0 ? '' : `other_ranks.${i - 1}.`;
      return { ...one, at, points: pointsOf(one, at) };
    })
    .sort((a, b) => a.ranks - b.ranks);
}

/**
 * The family of units in which a size was most likely given, as in the terminal.
 * @param {number} size
 */
function unitsOf(size) {
  return size % 1024 === 0 && size % 1000 !== 0 ? binaryBytes : bytes;
}

/** @param {SizePoint} point */
function sizeOf({ size_bytes: size }) {
  return unitsOf(size)(size);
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
    `${point.at}points.${point.index}.${key}`,
    point[key],
    key.endsWith('per_s') ? bandwidth : seconds,
  );
}

/**
 * @param {SizePoint} point
 * @param {'ring_s' | 'tree_s'} key
 */
function rivalOf({ rivals, at, index }, key) {
  return rivals && figure(`${at}ring_against_tree.${index}.${key}`, rivals[key], seconds);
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

/** @param {SizePoint[]} points */
function sizeTable(points) {
  return table('Sizes', points, [
    { title: 'Size', cell: sizeOf },
    { title: 'Time', cell: (point) => figureOf(point, 'time_s') },
    { title: 'Bus bandwidth', cell: (point) => figureOf(point, 'busbw_bytes_per_s') },
    { title: 'Algorithm bandwidth', cell: (point) => figureOf(point, 'algbw_bytes_per_s') },
    { title: 'Alpha-beta form', cell: (point) => figureOf(point, 'closed_form_s') },
    { title: 'Ring', cell: (point) => rivalOf(point, 'ring_s') },
    { title: 'Tree', cell: (point) => rivalOf(point, 'tree_s') },
    { title: 'Algorithm', kind: 'text', cell: methodOf },
  ]);
}

/**
 * @param {Group} group
 * @param {import('../lib/format.js').Quantity} size
 */
function crossoverOf({ at, crossover_bytes: crossover }, size) {
  return crossover !== undefined && figure(`${at}crossover_bytes`, crossover, size);
}

/**
 * @param {Group[]} groups
 * @param {import('../lib/format.js').Quantity} size
 */
function ranksView(groups, size) {
  if (groups.length < 2) return undefined;
  const largestOf = (/** @type {Group} */ { points }) => points[points.length - 1];
  return card(
    {
      name: 'Ranks',
      title: 'Every number of ranks',
      lead: `Times are for ${sizeOf(largestOf(groups[0]))}.`,
    },
    table('Ranks', groups, [
      { title: 'Ranks', cell: (group) => count(group.ranks) },
      { title: 'The tree is faster below', cell: (group) => crossoverOf(group, size) },
      { title: 'Time', cell: (group) => figureOf(largestOf(group), 'time_s') },
      { title: 'Bus bandwidth', cell: (group) => figureOf(largestOf(group), 'busbw_bytes_per_s') },
      { title: 'Algorithm', kind: 'text', cell: (group) => methodOf(largestOf(group)) },
    ]),
  );
}

/**
 * @param {Group} group
 * @param {import('../lib/format.js').Quantity} size
 */
function crossoverSentence(group, size) {
  if (group.ring_against_tree.length === 0) return undefined;
  const crossover = crossoverOf(group, size);
  return verdict(
    `On ${counted(group.ranks, 'rank')}, `,
    crossover
      ? ['the tree is faster below ', h('b', {}, crossover), ', and the ring above.']
      : 'ring and tree have no crossover.',
  );
}

/** @param {Group} group */
function detailViews({ points, network, at }) {
  return [
    card({ name: 'Sizes', title: 'Every size' }, sizeTable(points)),
    network.tiers.length > 0 &&
      card(
        { name: 'Links', title: 'Utilisation of links', lead: 'At the largest size.' },
        tierTable(network, `${at}network`),
      ),
    ...congestionViews(network, `${at}network`),
  ];
}

/** @param {Schema.CollectivePageData} page */
export function show({ result, scenario_yaml: yaml }) {
  const groups = groupsOf(result);
  const sizes = groups[0].points.map((point) => point.size_bytes);
  const counts = groups.map(({ ranks }) => ranks);
  const size = unitsOf(sizes[sizes.length - 1]);
  const [keptSize, keptRanks] = [Number(kept('size')), Number(kept('ranks'))];
  let chosen = sizes.includes(keptSize) ? sizes.indexOf(keptSize) : sizes.length - 1;
  let group = groups[counts.indexOf(counts.includes(keptRanks) ? keptRanks : result.ranks)];

  const chooseSize = (/** @type {number} */ index) => {
    chosen = index;
    keep('size', sizes[index]);
    inPlace(bar, showSize);
  };
  const chooseRanks = (/** @type {number} */ index) => {
    group = groups[index];
    keep('ranks', group.ranks);
    inPlace(bar, showRanks);
  };
  const plotsNow = () => {
    const x = { title: 'Message size', quantity: size, log: true };
    const frame = { x, crossover: group.crossover_bytes, choose: chooseSize };
    return [
      curves(
        group.points,
        chosen,
        frame,
        { title: 'Bus bandwidth', quantity: bandwidth, fromZero: true },
        (point, time) => (point.busbw_bytes_per_s * point.time_s) / time,
      ),
      curves(
        group.points,
        chosen,
        frame,
        { title: 'Time', quantity: seconds, log: true },
        (_, time) => time,
      ),
    ];
  };
  const plots = plotsNow().map((plot) => plotOf(`${plot.y.title} against message size`, plot, 320));
  const sizeSlider = slider('Message size', group.points.map(sizeOf), chooseSize);
  const ranksSlider = slider('Ranks', counts.map(count), chooseRanks);
  const bar = h(
    'div',
    { class: 'card sliders' },
    sizes.length > 1 && sizeSlider.element,
    counts.length > 1 && ranksSlider.element,
  );
  const [sentence, answer, details] = [
    h('div', { class: 'flow' }),
    tiles(),
    h('div', { class: 'flow' }),
  ];
  function showSize() {
    sizeSlider.set(chosen);
    fill(answer, tilesOf(group.points[chosen]));
    plotsNow().forEach((plot, i) => plots[i].update(plot));
  }
  function showRanks() {
    ranksSlider.set(groups.indexOf(group));
    fill(sentence, crossoverSentence(group, size));
    fill(details, detailViews(group));
    showSize();
  }
  showRanks();

  const { cluster, name, description } = result.scenario;
  const about = [name, cluster?.accelerator?.name, `${cluster?.fabric?.kind} fabric`]
    .filter(Boolean)
    .join(' · ');
  const fewest = counts.length > 1 ? `${count(counts[0])} to ` : '';
  showPage(
    {
      ...result,
      command: 'collective',
      title: `${result.op} on ${fewest}${counted(counts[counts.length - 1], 'rank')}`,
      about: [about, description],
    },
    warningList(result.warnings),
    bar.hasChildNodes() && bar,
    sentence,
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
    ranksView(groups, size),
    details,
    scenarioView([{ label: 'Show the YAML', yaml }]),
  );
}
