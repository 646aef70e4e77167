// Paints lanes. A lane has the critical path on top, then its passes, then a strip for its traffic.
import { scaleFor } from '../lib/axes.js';
import { seconds } from '../lib/format.js';
import { clamp } from '../lib/numbers.js';
import { colour, font } from '../lib/theme.js';

/**
 * @typedef {import('./timeline_lanes.js').Lane} Lane
 * @typedef {import('./timeline_lanes.js').Span} Span
 * @typedef {{from: number, to: number, critical: boolean}} Viewport
 */

export const GUTTER = 58;
export const AXIS = 40;

/** @param {Lane[]} lanes */
export function laneHeight(lanes) {
  return clamp(Math.floor(440 / lanes.length), 13, 44);
}

/**
 * @param {CanvasRenderingContext2D} pen
 * @param {Viewport} viewport
 * @param {(time: number) => number} xOf
 * @param {number} width
 * @param {number} bottom
 */
function paintAxis(pen, { from, to }, xOf, width, bottom) {
  const { title, ticks } = scaleFor(
    { title: 'Time in the step', quantity: seconds, range: [from, to] },
    [],
    Math.max(width / 100, 5),
  );
  pen.textAlign = 'center';
  pen.fillStyle = colour('muted');
  for (const { value, label } of ticks) {
    pen.fillRect(Math.min(xOf(value), width - 1), bottom, 1, 4);
    pen.fillText(
      label,
      Math.min(xOf(value), width - pen.measureText(label).width / 2),
      bottom + 13,
    );
  }
  pen.fillText(title, (GUTTER + width) / 2, bottom + 31);
}

/**
 * @param {CanvasRenderingContext2D} pen
 * @param {Lane[]} lanes
 * @param {(time: number) => number} xOf
 */
function paintCriticalPath(pen, lanes, xOf) {
  const height = laneHeight(lanes);
  const legs = lanes.flatMap((lane, i) =>
    lane.critical.map((span) => ({ ...span, y: i * height + 2.5 })),
  );
  legs.sort((a, b) => a.start - b.start);
  pen.strokeStyle = colour('ink');
  pen.lineWidth = 2.5;
  pen.beginPath();
  for (const { start, end, y } of legs) {
    pen.moveTo(xOf(start), y);
    pen.lineTo(xOf(end), y);
  }
  pen.stroke();
  pen.lineWidth = 1;
  legs.slice(1).forEach((leg, i) => {
    // Ranks with one program share their legs, and the path does not run from one to the other.
    if (leg.start < legs[i].end) return;
    // A return from the last stage to the first crosses every lane, and must not hide them.
    pen.globalAlpha = Math.abs(leg.y - legs[i].y) > height ? 0.3 : 1;
    pen.beginPath();
    pen.moveTo(xOf(legs[i].end), legs[i].y);
    pen.lineTo(xOf(leg.start), leg.y);
    pen.stroke();
  });
}

/**
 * @param {CanvasRenderingContext2D} pen
 * @param {Lane} lane
 * @param {{top: number, height: number, strip: number}} place
 * @param {Viewport} viewport
 * @param {(time: number) => number} xOf
 */
function paintLane(pen, lane, { top, height, strip }, { from, to }, xOf) {
  const inSight = (/** @type {Span[]} */ spans) =>
    spans.filter((span) => span.end > from && span.start < to);
  const paint = (
    /** @type {Span[]} */ spans,
    /** @type {number} */ y,
    /** @type {number} */ tall,
    parted = false,
  ) => {
    let look;
    for (const span of spans) {
      if (span.look !== look) pen.fillStyle = colour((look = span.look).colour);
      const [left, right] = [xOf(Math.max(span.start, from)), xOf(Math.min(span.end, to))];
      pen.fillRect(left, y, right - left - (parted && right - left > 5 ? 1 : 0), tall);
    }
  };
  const [passes, waits] = [inSight(lane.passes), inSight(lane.waits)];
  pen.fillStyle = colour('well');
  pen.fillRect(xOf(from), top, xOf(to) - xOf(from), height);
  pen.globalAlpha = 0.45;
  paint(inSight(lane.transfers), top + height - strip, strip);
  pen.globalAlpha = 1;
  paint(waits, top, height);
  // Waits within a pass stay in sight only in the strip.
  pen.fillStyle = colour('well');
  for (const span of passes) {
    const [left, right] = [xOf(Math.max(span.start, from)), xOf(Math.min(span.end, to))];
    if (right - left > 5) pen.fillRect(left, top, right - left, height - strip);
  }
  paint(passes, top, height - strip, true);

  if (height - strip < 11) return;
  for (const span of passes) {
    const [left, right] = [xOf(Math.max(span.start, from)), xOf(Math.min(span.end, to))];
    const text = String(span.microbatch);
    if (span.microbatch < 0 || right - left < 7 * text.length + 3) continue;
    pen.fillStyle = span.look.colour === 'sky' ? '#000000' : '#ffffff';
    pen.fillText(text, (left + right - 1) / 2, top + (height - strip) / 2 + 0.5);
  }
}

/**
 * @param {CanvasRenderingContext2D} pen
 * @param {number} width
 * @param {Lane[]} lanes
 * @param {Viewport} viewport
 */
export function paintTimeline(pen, width, lanes, viewport) {
  const height = laneHeight(lanes);
  const xOf = (/** @type {number} */ time) =>
    GUTTER + ((time - viewport.from) / (viewport.to - viewport.from)) * (width - GUTTER);
  const talks = lanes.some((lane) => lane.waits.length + lane.transfers.length > 0);
  const strip = talks ? Math.round(height / 5) : 0;
  paintAxis(pen, viewport, xOf, width, lanes.length * height + 2);
  pen.font = font(height < 16 ? 10 : 12);
  pen.textAlign = 'left';
  lanes.forEach((lane, i) => pen.fillText(lane.name, 0, (i + 0.5) * height + 2, GUTTER - 6));

  pen.beginPath();
  pen.rect(GUTTER, 0, width - GUTTER, lanes.length * height);
  pen.clip();
  pen.font = font(11);
  pen.textAlign = 'center';
  lanes.forEach((lane, i) =>
    paintLane(pen, lane, { top: i * height + 4, height: height - 4, strip }, viewport, xOf),
  );
  if (viewport.critical) paintCriticalPath(pen, lanes, xOf);
}
