// Prints a report's size, and the time from opening it until every picture is painted: by the
// clock, and as the processor time of the page's process, which other work does not lengthen.
// Usage: node draw_time.js REPORT.html
import { statSync } from 'node:fs';
import { launch, open } from './browser.js';

const file = process.argv[2];
const browser = await launch();
/** @type {number[][]} */
const [times, efforts] = [[], []];
for (let run = 0; run < 5; run++) {
  const { page } = await open(browser, file);
  times.push(Number(await page.getAttribute('body', 'data-drawn-ms')));
  const session = await page.context().newCDPSession(page);
  await session.send('Performance.enable');
  const { metrics } = await session.send('Performance.getMetrics');
  efforts.push(1000 * (metrics.find(({ name }) => name === 'ProcessTime')?.value ?? NaN));
  await page.close();
}
await browser.close();
/** @param {number[]} values */
function median(values) {
  const sorted = values.map(Math.round).sort((a, b) => a - b);
  return `${sorted[2]} ms (${sorted[0]} to ${sorted[4]})`;
}
console.log(
  `${statSync(file).size} bytes, drawn in ${median(times)}, processor ${median(efforts)}`,
);
