// Chart.js plugins for what it does not draw itself: error bars, reference lines and shading.
import { clamp } from './numbers.js';
import { colour, font } from './theme.js';

/**
 * @typedef {import('chart.js').Chart} Chart
 * @typedef {import('./plot.js').Plot} Plot
 */

/**
 * @param {Chart} chart
 * @param {Plot} plot
 */
export function drawErrorBars({ ctx: pen, scales }, plot) {
  pen.save();
  pen.lineWidth = 1.5;
  for (const series of plot.series) {
    pen.strokeStyle = colour(series.colour);
    pen.beginPath();
    for (const { x, y, error } of series.points) {
      if (!error) continue;
      const at = scales.x.getPixelForValue(x);
      const ends = [y - error, y + error].map((value) =>
        clamp(scales.y.getPixelForValue(value), scales.y.top, scales.y.bottom),
      );
      // One that its marker hides would only blur the marker.
      if (ends[0] - ends[1] < 4) continue;
      pen.moveTo(at, ends[0]);
      pen.lineTo(at, ends[1]);
      for (const end of ends) {
        pen.moveTo(at - 5, end);
        pen.lineTo(at + 5, end);
      }
    }
    pen.stroke();
  }
  pen.restore();
}

/**
 * @param {Chart} chart
 * @param {Plot} plot
 */
export function drawRules({ ctx: pen, scales, chartArea: area }, plot) {
  pen.save();
  pen.font = font();
  pen.textBaseline = 'middle';
  pen.textAlign = 'left';
  pen.lineJoin = 'round';
  let takenUntil = -Infinity;
  let row = 0;
  for (const rule of plot.rules ?? []) {
    const upright = rule.axis === 'x';
    const at = scales[rule.axis].getPixelForValue(rule.value);
    const width = pen.measureText(rule.label).width;
    pen.strokeStyle = colour(rule.colour ?? 'ink');
    pen.lineWidth = 1.25;
    pen.setLineDash([4, 3]);
    pen.beginPath();
    pen.moveTo(upright ? at : area.left, upright ? area.top - 8 : at);
    pen.lineTo(upright ? at : area.right, upright ? area.bottom : at);
    pen.stroke();

    const end = rule.left ? area.left + 6 : Infinity;
    const left = clamp(upright ? at - width / 2 : end, area.left, area.right - width);
    row = upright && left < takenUntil ? row + 1 : 0;
    takenUntil = Math.max(takenUntil, left + width + 8);
    const top = upright ? area.top + 18 * row - 16 : at - 9;
    pen.setLineDash([]);
    pen.lineWidth = 4;
    pen.strokeStyle = colour('card');
    pen.strokeText(rule.label, left, top);
    pen.fillStyle = colour('ink');
    pen.fillText(rule.label, left, top);
  }
  pen.restore();
}

/**
 * @param {Chart} chart
 * @param {Plot} plot
 */
export function drawSpans({ ctx: pen, scales, chartArea: area }, plot) {
  pen.save();
  for (const span of plot.spans ?? []) {
    const [left, right] = [span.from, span.to].map((x) =>
      clamp(scales.x.getPixelForValue(x), area.left, area.right),
    );
    pen.fillStyle = colour(span.colour, 0.25);
    pen.fillRect(left, area.top, Math.max(right - left, 1), area.bottom - area.top);
  }
  pen.restore();
}
