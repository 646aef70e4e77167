// Memory by pipeline stage, against capacity.
import { card, figure, note } from '../lib/dom.js';
import { binaryBytes, percent, plain } from '../lib/format.js';
import { smallest } from '../lib/numbers.js';
import { plotOf } from '../lib/plot.js';

const PARTS = /** @type {const} */ ([
  ['weights', 'Weights', 'blue'],
  ['gradients', 'Gradients', 'sky'],
  ['optimizer', 'Optimizer state', 'green'],
  ['activations', 'Activations', 'orange'],
  ['buffers', 'Buffers', 'grey'],
]);

/** @param {Schema.MemoryResult} memory */
function hostMemory({ host_bytes: rank, node_host_bytes: node }) {
  if (!rank || !node) return [];
  return [
    ' What a rank offloads takes ',
    figure('memory.host_bytes', rank, binaryBytes),
    " of its host's memory: up to ",
    figure('memory.node_host_bytes', node, binaryBytes),
    ' on a node.',
  ];
}

/** @param {Schema.MemoryResult} memory */
export function memoryView(memory) {
  if (memory.peak_bytes === 0) return undefined;
  const stages = memory.stages.length > 0 ? memory.stages : [memory];
  const capacity = smallest(stages.map((stage) => stage.capacity_bytes));
  const series = PARTS.map(([key, label, colour]) => ({
    label,
    colour,
    draw: /** @type {const} */ ('bar'),
    points: stages.map((stage, x) => ({
      x,
      y: stage.breakdown_bytes[key],
      lines: [
        `Stage ${x}: ${binaryBytes(stage.peak_bytes)} of ${binaryBytes(stage.capacity_bytes)}`,
        `${label}: ${binaryBytes(stage.breakdown_bytes[key])}`,
      ],
    })),
  }));
  const lead = [
    stages.length > 1
      ? `The fullest rank, in stage ${memory.stage}, holds `
      : 'The fullest rank holds ',
    figure('memory.peak_bytes', memory.peak_bytes, binaryBytes),
    `: ${percent(memory.peak_bytes / memory.capacity_bytes)} of its memory. Of that, `,
    figure('memory.allocated_bytes', memory.allocated_bytes, binaryBytes),
    ` is allocated in the ${memory.peak_in}, and `,
    figure('memory.reserved_bytes', memory.reserved_bytes, binaryBytes),
    ' reserved.',
    memory.verdict === 'tight' &&
      ` It is tight: the real need may be ${binaryBytes(memory.low_bytes)} to ${binaryBytes(memory.high_bytes)}.`,
    ...hostMemory(memory),
  ];
  return card(
    { name: 'Memory', title: 'Memory by stage', lead },
    plotOf(
      'Memory of each pipeline stage against capacity',
      {
        x: {
          title: 'Pipeline stage',
          quantity: plain,
          whole: true,
          range: [-0.6, stages.length - 0.4],
        },
        y: { title: 'Memory of a rank', quantity: binaryBytes, fromZero: true },
        series,
        rules: [
          { axis: 'y', value: capacity, label: `capacity ${binaryBytes(capacity)}`, colour: 'red' },
        ],
      },
      340,
    ).element,
    memory.remedies.length > 0 &&
      note(
        `${memory.fits ? 'For more room' : 'To make it fit'}: ${memory.remedies.join(', or ')}.`,
      ),
  );
}
