// The zoomable timeline of one step: stages, microbatches, bubbles, traffic and the critical path.
import { button, checkbox, controls, onKeys } from '../lib/controls.js';
import { card, figure, h, note } from '../lib/dom.js';
import { counted, percent, seconds } from '../lib/format.js';
import { legend } from '../lib/legend.js';
import { clamp, sum } from '../lib/numbers.js';
import { surface } from '../lib/surface.js';
import { hideTooltipOf, withTooltip } from '../lib/tooltip.js';
import { lanesOf } from './timeline_lanes.js';
import { AXIS, GUTTER, laneHeight, paintTimeline } from './timeline_paint.js';

/** @typedef {import('./timeline_lanes.js').Lane} Lane */

const MOST_ZOOM = 1e5;
const LEAST_PINCH = 24; // Pixels between two fingers.

/**
 * @param {Lane} lane
 * @param {number} time
 */
function describeMoment(lane, time) {
  const at = (/** @type {import('./timeline_lanes.js').Span[]} */ spans) =>
    spans.filter((span) => span.start <= time && time < span.end);
  const lines = [
    ...at(lane.passes).map(({ look, microbatch, chunk, start, end }) => {
      const which =
        microbatch < 0 ? '' : `, microbatch ${microbatch}${chunk > 0 ? `, chunk ${chunk}` : ''}`;
      return `${look.label}${which}: ${seconds(end - start)}`;
    }),
    ...at(lane.waits).map(
      ({ look, start, end }) => `${look.label}, exposed: ${seconds(end - start)}`,
    ),
  ];
  return [
    `${lane.name}, rank ${lane.rank}, at ${seconds(time)}`,
    ...(lines.length > 0 ? lines : ['Idle: a bubble']),
    ...at(lane.transfers).map(
      ({ look, start, end }) => `${look.label}, under way: ${seconds(end - start)}`,
    ),
    ...(at(lane.critical).length > 0 ? ['On the critical path'] : []),
  ];
}

/** @param {Lane[]} lanes */
function legendOf(lanes) {
  const looks = (/** @type {'passes' | 'waits' | 'transfers'} */ layer) => [
    ...new Set(lanes.flatMap((lane) => lane[layer].map((span) => span.look))),
  ];
  const length = (/** @type {'waits' | 'transfers'} */ layer) =>
    sum(lanes.flatMap((lane) => lane[layer].map((span) => span.end - span.start)));
  const hides = Math.abs(length('transfers') / length('waits') - 1) > 1e-3;
  return legend([
    ...looks('passes'),
    ...looks('waits').map((look) =>
      look.colour === 'orange' ? { ...look, label: 'Exposed communication' } : look,
    ),
    ...(hides ? looks('transfers') : []).map((look) => ({
      ...look,
      label: 'Hidden communication',
      shape: 'pale',
    })),
    { label: lanes.length > 1 ? 'Bubble' : 'Idle', colour: 'line' },
    { label: 'Critical path', colour: 'ink', shape: 'line' },
  ]);
}

/**
 * @param {HTMLElement} element
 * @param {(factor: number, around?: number) => void} zoom `around` is a share of the width.
 * @param {(share: number) => void} pan
 */
function followGestures(element, zoom, pan) {
  const across = (/** @type {number} */ pixels) => pixels / (element.clientWidth - GUTTER);
  element.addEventListener('wheel', (event) => {
    // A plain wheel scrolls the page. A pinch on a touchpad comes with Ctrl.
    if (!event.ctrlKey && !event.metaKey) return;
    event.preventDefault();
    zoom(2 ** clamp(-event.deltaY / 60, -1, 1), across(event.offsetX - GUTTER));
  });
  element.addEventListener('dblclick', (event) => zoom(4, across(event.offsetX - GUTTER)));
  /** @type {Map<number, number>} Where across the screen each finger is, or the pressed mouse. */
  const held = new Map();
  element.addEventListener('pointerdown', (event) => {
    element.setPointerCapture(event.pointerId);
    held.set(event.pointerId, event.clientX);
  });
  element.addEventListener('lostpointercapture', (event) => held.delete(event.pointerId));
  element.addEventListener('pointermove', ({ pointerId, clientX: to }) => {
    const from = held.get(pointerId);
    if (from === undefined || from === to) return;
    held.set(pointerId, to);
    const other = [...held].find(([id]) => id !== pointerId)?.[1];
    if (other === undefined) return pan(across(from - to));
    // A pinch: the moment under the other finger stays there.
    const apart = (/** @type {number} */ x) => Math.max(Math.abs(x - other), LEAST_PINCH);
    zoom(apart(to) / apart(from), across(other - element.getBoundingClientRect().left - GUTTER));
  });
  element.tabIndex = 0;
  element.classList.add('draggable');
  onKeys(element, {
    '+': () => zoom(2),
    '=': () => zoom(2),
    '-': () => zoom(0.5),
    0: () => zoom(1 / MOST_ZOOM),
    ArrowLeft: () => pan(-0.2),
    ArrowRight: () => pan(0.2),
  });
}

/**
 * @param {Schema.TimelineDrawing} timeline
 * @param {Schema.StepResult} step
 * @param {string} [path] Of the step in the JSON.
 */
export function timelineView(timeline, step, path = 'step') {
  if (timeline.lanes.length === 0) return undefined;
  const lanes = lanesOf(timeline);
  const end = timeline.time_s;
  const viewport = { from: 0, to: end, critical: true };
  const range = h('output', { class: 'end note' });
  const { element, redraw } = surface(
    'Timeline of one step. Plus and minus zoom, and the arrow keys pan.',
    () => lanes.length * laneHeight(lanes) + AXIS,
    (pen, width) => paintTimeline(pen, width, lanes, viewport),
  );
  const look = (/** @type {number} */ from, /** @type {number} */ length) => {
    hideTooltipOf(element); // It told of the moment that was under the pointer.
    viewport.from = clamp(from, 0, end - length);
    viewport.to = viewport.from + length;
    range.textContent =
      length === end ? `All ${seconds(end)}` : `${seconds(length)} from ${seconds(viewport.from)}`;
    redraw();
  };
  const zoom = (/** @type {number} */ factor, around = 0.5) => {
    const before = viewport.to - viewport.from;
    const after = clamp(before / factor, end / MOST_ZOOM, end);
    look(viewport.from + around * (before - after), after);
  };
  followGestures(element, zoom, (share) =>
    look(viewport.from + share * (viewport.to - viewport.from), viewport.to - viewport.from),
  );
  withTooltip(element, (x, y) => {
    const lane = lanes[Math.floor(y / laneHeight(lanes))];
    const share = (x - GUTTER) / (element.clientWidth - GUTTER);
    return lane && share >= 0
      ? describeMoment(lane, viewport.from + share * (viewport.to - viewport.from))
      : undefined;
  });
  look(0, end);

  const lead =
    step.bubble_fraction > 0
      ? [
          'One rank of each stage, with its microbatches by number. The bubble is ',
          figure(`${path}.bubble_fraction`, step.bubble_fraction, percent),
          ' of the time in the pipeline.',
        ]
      : 'What a rank does, with its microbatches by number.';
  return card(
    { name: 'Timeline', title: 'Inside one step', lead },
    legendOf(lanes),
    element,
    controls(
      button('Zoom in', () => zoom(2)),
      button('Zoom out', () => zoom(0.5)),
      button('Whole step', () => look(0, end)),
      checkbox('Critical path', true, (on) => {
        viewport.critical = on;
        redraw();
      }),
      h('span', { class: 'note keys' }, 'Drag to pan. Ctrl + wheel or + and − zoom.'),
      range,
    ),
    timeline.merged_below_s > 0 &&
      note(
        `To keep the page small, spans of one kind within ${seconds(timeline.merged_below_s)} may be drawn as one. --trace has them all.`,
      ),
    timeline.lanes_left_out > 0 &&
      note(
        `Not drawn: ${counted(timeline.lanes_left_out, 'further rank')}. --trace can show them.`,
      ),
    step.sampled_steps > 1 &&
      note(`This is the first of ${counted(step.sampled_steps, 'sampled step')}.`),
  );
}
