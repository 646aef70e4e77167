// Prints the seconds of each of nine runs of one command, in the site's worker in a fresh browser.
// Usage: node bench/browser_times.mjs SITE chromium|firefox WORD...
import { launch, runInWorker, serve } from '../tools/web/browsers.js';

const [site, name, ...words] = process.argv.slice(2);
const { address } = await serve(site);
const browser = await launch(name === 'firefox' ? name : 'chromium');
const page = await browser.newPage();
await page.goto(`${address}licences.txt`);
const outcomes = await runInWorker(page, Array(9).fill(words));
await browser.close();
for (const { code, errors } of outcomes) if (code !== 0) throw new Error(errors);
console.log(JSON.stringify(outcomes.map(({ seconds }) => seconds)));
