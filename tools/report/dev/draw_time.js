// Prints a report's size, and the time from opening it until every picture is painted.
// Usage: node draw_time.js REPORT.html
import { statSync } from 'node:fs';
import { launch, open } from './browser.js';

const file = process.argv[2];
const browser = await launch();
const times = [];
for (let run = 0; run < 5; run++) {
  const { page } = await open(browser, file);
  times.push(Number(await page.getAttribute('body', 'data-drawn-ms')));
  await page.close();
}
await browser.close();
times.sort((a, b) => a - b);
console.log(`${statSync(file).size} bytes, drawn in ${times[2]} ms (${times[0]} to ${times[4]})`);
